#include "decode/symbols/path_index.h"

#include <dirent.h>
#include <sys/stat.h>

#include "decode/symbols/binary.h"

typedef SIFT_VEC(const char *) path_stack;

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

	if (!file)
		return false;
	file->path = path;
	file->name = is_module(sift_base_name(path)) ? sift_module_name(&index->arena, path)
	                                             : sift_base_name(path);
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

static int compare_paths(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool push_entries(struct sift_path_index *index, const char *path, path_stack *pending)
{
	size_t first = pending->len;
	DIR *folder = opendir(path);
	const struct dirent *entry;
	bool ok = true;

	if (!folder)
		return true;
	while (ok && (entry = readdir(folder))) {
		const char *child;

		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
			continue;
		child = sift_arena_printf(&index->arena, "%s/%s", path, entry->d_name);
		ok = child && sift_vec_push(pending, child);
	}
	closedir(folder);
	if (pending->len > first)
		qsort(pending->at + first, pending->len - first, sizeof *pending->at, compare_paths);
	return ok;
}

/* Files are visited last to first, so that each goes to the front of its chains. */
bool sift_path_index_fill(struct sift_path_index *index, const char *const *paths, size_t count,
                          struct sift_reading how)
{
	path_stack pending = { 0 };
	bool ok = true;

	/* An earlier try may have run out of memory. */
	sift_path_index_free(index);
	while (ok && (pending.len || count)) {
		bool given = !pending.len;
		const char *path = given ? paths[--count] : pending.at[--pending.len];
		struct stat status;

		if (!(given ? stat : lstat)(path, &status))
			ok = S_ISDIR(status.st_mode) ? push_entries(index, path, &pending)
			                             : add_file(index, path, how);
	}
	sift_vec_free(&pending);
	return ok;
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
