/*
 * Finds the items of an array by their hashes. It takes about 14 bytes for each, a third of what a map does,
 * which counts where nearly every address of a stripped program is an item. All zeros is empty.
 */
#pragma once

#include "reader/base/map.h"
#include "reader/base/vec.h"

/* Links hold an item's index plus 1, and 0 at the end of a chain. */
struct sift_hash_link {
	uint32_t hash, next;
};

struct sift_hash_index {
	SIFT_VEC(uint32_t) heads;              /* a power of two of them, and no fewer than items */
	SIFT_VEC(struct sift_hash_link) links; /* by item */
};

/* Takes note of the array's next item. False when out of memory. */
bool sift_hash_index_add(struct sift_hash_index *index, uint32_t hash);
void sift_hash_index_free(struct sift_hash_index *index);

/* Declares @item, and sets it to the index of each item that was added with @wanted as its hash. */
#define sift_hash_index_each(item, index, wanted)                                                        \
	for (uint32_t item = (index)->heads.len ? (index)->heads.at[(wanted) & ((index)->heads.len - 1)] \
	                                        : 0;                                                     \
	     (item)--; (item) = (index)->links.at[item].next)                                            \
		if ((index)->links.at[item].hash == (wanted))
