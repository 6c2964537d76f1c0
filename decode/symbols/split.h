/* Finds the .dwo and .dwp files of split DWARF. A unit's id shows that a file is the right one, wherever it
 * is. */
#pragma once

#include "decode/symbols/finder.h"
#include "decode/symbols/unit.h"

/* Starts with the first two members set. The finder keeps the files. */
struct sift_split_search {
	struct sift_finder *finder;
	const struct sift_binary *binary;

	struct sift_image *package; /* the one that served last; or NULL */
};

struct sift_split_unit {
	struct sift_image *image;
	struct sift_debug_sections sections;
	uint64_t offset;     /* in their .debug_info */
	enum sift_role role; /* of the file in an archive, */
	uint8_t id[8];       /* and what stands for the build id of a .dwo there */
};

/* Finds the other half of @skeleton. Returns 1, 0 if it is nowhere, or -1 when out of memory. */
int sift_split_find(struct sift_split_search *search, const struct sift_unit *skeleton,
                    struct sift_split_unit *found);
