/* Finds the files of a binary, and makes sure that they are the ones that were recorded. */
#pragma once

#include "decode/symbols/archive.h"
#include "decode/symbols/binary.h"
#include "decode/symbols/path_index.h"
#include "decode/symbols/remote.h"

/* It owns the images that it finds. All zeros but the first two members is ready for use. */
struct sift_finder {
	const struct sift_header *header;
	struct sift_symbol_options options;
	struct sift_archives archives;
	const struct sift_path_index *path_index; /* NULL until sift_finder_index_paths() */
	bool in_container; /* `symfs` is a container's root, which the user has not vouched for */
	struct sift_remote remote;
	/* sift_remote_fetch(), or NULL to ask no server. A pointer, as a static program cannot link it. */
	__typeof__(sift_remote_fetch) *fetch;
	SIFT_VEC(struct sift_image *) images;
	sift_holds taken;
	SIFT_VEC(struct sift_table_copy) copies; /* for stocked_symbols.h */
	struct sift_arena arena;
};

/* Checks the paths that the options name, and opens those that are archives, and the recording's own. */
int sift_finder_open(struct sift_finder *finder, struct sift_error *err);

/* These give false when out of memory. */

/* Fills in binary->files. */
bool sift_finder_search(struct sift_finder *finder, struct sift_binary *binary);
/* Before the search: takes the file at @path if it is the one that was mapped. */
bool sift_finder_offer(struct sift_finder *finder, struct sift_binary *binary, const char *path);
/* Asks debuginfod for DWARF, if the search found none. Symbols alone are not worth that download. */
bool sift_finder_fetch_debug(struct sift_finder *finder, struct sift_binary *binary);
/* Sets *@shared to the file into which dwz moved parts of the binary's DWARF, or to NULL. */
bool sift_finder_shared_debug(struct sift_finder *finder, const struct sift_binary *binary,
                              struct sift_image **shared);
/* Reads the first sound file of @role that an archive has for @binary, if any. */
bool sift_finder_unpack(const struct sift_finder *finder, struct sift_binary *binary, enum sift_role role,
                        struct sift_contents *contents);
/* Makes `path_index` ready for use. */
bool sift_finder_index_paths(struct sift_finder *finder);

/* Where @name, which begins with a slash, would be in perf's build-id cache; or in that cache's entry for
 * @id. */
struct sift_filename sift_finder_cache_path(const struct sift_finder *finder, const char *name);
struct sift_filename sift_finder_cache_entry(const struct sift_finder *finder, struct sift_bytes id,
                                             const char *name);

/* As sift_stock_take(), but the finder holds the item. */
void *sift_finder_take(struct sift_finder *finder, uint64_t key, size_t size, void (*free)(void *item));
/* Takes over @image, and leaves it closed. NULL when out of memory. */
struct sift_image *sift_finder_keep(struct sift_finder *finder, struct sift_image *image);

/* Whether the recording names this host and its kernel release, or was written here since the last boot. */
bool sift_finder_is_same_host(const struct sift_finder *finder);
/* Leaves `remote` to whoever set `fetch`. */
void sift_finder_free(struct sift_finder *finder);
