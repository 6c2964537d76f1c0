/* Finds the files of a binary, and makes sure that they are the ones that were recorded. */
#pragma once

#include "decode/symbols/binary.h"
#include "decode/symbols/remote.h"
#include "decode/symbols/shelf.h"

/* It owns the images that it finds. All zeros but the first two members is ready for use. */
struct sift_finder {
	const struct sift_header *header;
	struct sift_symbol_options options;
	struct sift_shelf shelf;
	bool shelf_filled;
	struct sift_remote remote;
	SIFT_VEC(struct sift_image *) images;
	struct sift_arena arena;
};

/* These give false when out of memory. */

/* Fills in binary->files. */
bool sift_finder_search(struct sift_finder *finder, struct sift_binary *binary);
/* Asks debuginfod for DWARF, if the search found none. Symbols alone are not worth that download. */
bool sift_finder_fetch_debug(struct sift_finder *finder, struct sift_binary *binary);
/* Sets *@shared to the file into which dwz moved parts of the binary's DWARF, or to NULL. */
bool sift_finder_shared_debug(struct sift_finder *finder, const struct sift_binary *binary,
                              struct sift_image **shared);
/* Maps the file that is not ELF and was recorded at @path, if it is there or in a symbol path. */
bool sift_finder_map(struct sift_finder *finder, const char *path, struct sift_contents *contents);

/* Maps the copy of kallsyms that perf's cache may have for this kernel. */
void sift_finder_cached_kallsyms(const struct sift_finder *finder, struct sift_bytes build_id,
                                 struct sift_contents *contents);
/* Whether the recording names this host and its kernel release. */
bool sift_finder_is_at_home(const struct sift_finder *finder);
void sift_finder_free(struct sift_finder *finder);
