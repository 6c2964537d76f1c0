/* The files at and under the paths that the user gave, by name and by build id. All zeros is empty. */
#pragma once

#include "decode/symbols/contents.h"
#include "decode/symbols/stock.h"
#include "reader/base/arena.h"

struct sift_indexed_file {
	const char *path;
	const char *name; /* the last part of the path; for a module, as in sift_module_name() */
	/* The next file whose name, or build id, has the same hash. Callers check what they get. */
	struct sift_indexed_file *same_name, *same_id;
};

struct sift_path_index {
	struct sift_stocked stocked;
	struct sift_map by_name, by_id;
	struct sift_arena arena;
};

/* Links to files are followed, but not those to folders below the given paths. False when out of memory. */
bool sift_path_index_fill(struct sift_path_index *index, const char *const *paths, size_t count,
                          struct sift_reading how);
void sift_path_index_free(void *item);

/* The first of a chain, which is in the order of the paths and then of the names; or NULL. */
const struct sift_indexed_file *sift_path_index_by_name(const struct sift_path_index *index,
                                                        const char *name);
const struct sift_indexed_file *sift_path_index_by_id(const struct sift_path_index *index,
                                                      struct sift_bytes build_id);
