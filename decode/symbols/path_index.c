#include "decode/symbols/path_index.h"

#include <errno.h>
#include <fts.h>

#include "decode/symbols/binary.h"
#include "reader/base/text.h"

static uint64_t name_key(const char *name)
{
	return sift_hash_bytes(name, strlen(name));
}

static uint64_t id_key(struct sift_bytes id)
{
	uint8_t padded[SIFT_BUILD_ID_SIZE] = { 0 };

	if (id.len)
		memcpy(padded, id.at, sift_min(id.len, sizeof padded));
	return sift_hash_bytes(padded, sizeof padded);
}

static bool prepend(struct sift_map *map, uint64_t key, struct sift_indexed_file *file,
                    struct sift_indexed_file **link)
{
	*link = sift_map_get(map, key);
	return sift_map_put(map, key, file);
}

static bool is_module(const char *name)
{
	const char *suffix = strstr(name, ".ko");

	return suffix && (!suffix[3] || suffix[3] == '.');
}

static bool add_file(struct sift_path_index *index, const char *path, struct sift_reading how)
{
	struct sift_indexed_file *file = sift_arena_new(&index->arena, *file);
	struct sift_image image = { 0 };
	bool ok;
	int rc;

	if (!file || !(file->path = sift_arena_text(&index->arena, sift_text_of(path))))
		return false;
	file->name = is_module(sift_base_name(path)) ? sift_module_name(&index->arena, path)
	                                             : sift_base_name(file->path);
	/* A look at a file that is no binary makes it no input: it may be the output of an earlier run. */
	rc = sift_image_open(&image, path, (struct sift_reading){ .never_map = how.never_map });
	if (rc > 0)
		sift_reads_note_path(how.reads, path);
	ok = file->name && rc >= 0 &&
	     prepend(&index->by_name, name_key(file->name), file, &file->same_name) &&
	     (!image.build_id.len || prepend(&index->by_id, id_key(image.build_id), file, &file->same_id));
	sift_image_close(&image);
	return ok;
}

static int last_name_first(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*b)->fts_name, (*a)->fts_name);
}

static bool add_tree(struct sift_path_index *index, const char *path, struct sift_reading how)
{
	FTS *tree = fts_open((char *[]){ (char *)path, NULL }, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
	                     last_name_first);
	bool ok = true;

	if (!tree)
		return errno != ENOMEM;
	for (const FTSENT *entry; ok && (entry = fts_read(tree));)
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
			ok = add_file(index, entry->fts_path, how);
	fts_close(tree);
	return ok;
}

/* Files are visited last to first, so that each goes to the front of its chains. */
bool sift_path_index_fill(struct sift_path_index *index, const char *const *paths, size_t count,
                          struct sift_reading how)
{
	/* An earlier try may have run out of memory. */
	sift_path_index_free(index);
	while (count--)
		if (!add_tree(index, paths[count], how))
			return false;
	return true;
}

void sift_path_index_free(void *item)
{
	struct sift_path_index *index = item;

	sift_map_free(&index->by_name);
	sift_map_free(&index->by_id);
	sift_arena_free(&index->arena);
}

const struct sift_indexed_file *sift_path_index_by_name(const struct sift_path_index *index, const char *name)
{
	return sift_map_get(&index->by_name, name_key(name));
}

const struct sift_indexed_file *sift_path_index_by_id(const struct sift_path_index *index,
                                                      struct sift_bytes build_id)
{
	return sift_map_get(&index->by_id, id_key(build_id));
}
