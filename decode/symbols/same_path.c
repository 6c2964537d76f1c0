#include "decode/symbols/same_path.h"

#include "decode/symbols/identity.h"

/* Build scripts run thousands of programs from one path. Only the latest are compared. */
#define MOST_COMPARED 256

static sift_binaries latest_of_path(const struct sift_binary *binary)
{
	size_t count = sift_min(binary->same_path->len, MOST_COMPARED);

	return (sift_binaries){ .at = binary->same_path->at + binary->same_path->len - count, .len = count };
}

bool sift_same_path_identify(struct sift_catalog *catalog, const struct sift_finder *finder,
                             struct sift_binary *binary)
{
	/* perf reads the ids of its list when the recording ends, from whatever has each path by then. */
	if (binary->kind == SIFT_BINARY_FILE && !binary->dso.build_id.len &&
	    sift_binary_was_replaced(finder, binary))
		return true;
	return sift_catalog_identify(catalog, binary);
}

static bool were_mapped_alike(const struct sift_binary *a, const struct sift_binary *b)
{
	return !strcmp(a->path, b->path) &&
	       (!a->has_base || !b->has_base ||
	        (a->base == b->base && a->first_mapping.size == b->first_mapping.size));
}

/*
 * A kernel that is asked for build ids gives an inode where the file's first page is not in memory. This is
 * the id in the other mappings of that path, if they agree on it and are of the same part of the file.
 */
static struct sift_bytes id_by_path(const struct sift_binary *binary)
{
	sift_binaries same_path = latest_of_path(binary);
	struct sift_bytes id = { 0 };

	sift_vec_each(each, &same_path) {
		const struct sift_binary *other = *each;

		if (!other->dso.build_id.len || other->first_mapping.inode ||
		    !were_mapped_alike(binary, other))
			continue;
		if (id.len && !sift_build_id_equal(id, other->dso.build_id))
			return (struct sift_bytes){ 0 };
		id = other->dso.build_id;
	}
	return id;
}

static bool is_same(const struct sift_binary *binary, const struct sift_binary *loaded, bool is_searched)
{
	const struct sift_image *image = sift_files_layout(&binary->files);
	const struct sift_image *known = sift_files_layout(&loaded->files);

	/* The symbols in a recording may count from the start of the mapping. */
	if (loaded->recorded.entries.len && loaded->base != binary->base)
		return false;
	if (binary->dso.build_id.len && loaded->dso.build_id.len)
		return sift_build_id_equal(binary->dso.build_id, loaded->dso.build_id) &&
		       (known || (is_searched && !image));
	if (!is_searched)
		return false;
	if (image && known)
		return image->contents.len == known->contents.len &&
		       !memcmp(image->contents.at, known->contents.at, image->contents.len);
	return !image && !known && were_mapped_alike(binary, loaded);
}

static bool join_same_binary(struct sift_binary *binary, bool is_searched)
{
	sift_binaries same_path = latest_of_path(binary);

	sift_vec_each(other, &same_path) {
		if (*other != binary && (*other)->loaded && is_same(binary, *other, is_searched)) {
			binary->same = *other;
			binary->files = (struct sift_files){ 0 };
			binary->loaded = false;
			return true;
		}
	}
	return false;
}

bool sift_same_path_search(struct sift_finder *finder, struct sift_binary *binary)
{
	if (join_same_binary(binary, false))
		return true;
	if (!sift_finder_search(finder, binary))
		return false;
	if (!binary->dso.build_id.len && !sift_files_layout(&binary->files) && !binary->files.changed) {
		binary->dso.build_id = id_by_path(binary);
		if (binary->dso.build_id.len && !sift_finder_search(finder, binary))
			return false;
	}
	join_same_binary(binary, true);
	return true;
}

bool sift_binary_shares_path(const struct sift_binary *binary)
{
	const struct sift_first_mapping *own = &binary->first_mapping;

	if (!binary->same_path)
		return false;
	sift_vec_each(other, binary->same_path) {
		const struct sift_first_mapping *mapping = &(*other)->first_mapping;

		if ((*other)->has_base &&
		    (mapping->inode != own->inode ||
		     (mapping->generation && own->generation && mapping->generation != own->generation)))
			return true;
	}
	return false;
}
