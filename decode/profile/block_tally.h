/* The costs of blocks, summed by branch, by task and by slot of time, so that annotation can follow a focus.
 */
#pragma once

#include "decode/profile/block_cost.h"
#include "decode/profile/tally.h"

struct sift_block_tally {
	const struct sift_setting *setting;
	const struct sift_location *branch; /* it has a symbol */
	uint64_t time;                      /* as in a hit's tally */
	struct sift_block_cost cost;
};

/* All zeros is empty. */
struct sift_block_tallies {
	SIFT_VEC(struct sift_block_tally) all;

	struct sift_intern settings;
	struct sift_hash_index index; /* of those from `first_open` on, which are in the slot at `open_ns` */
	size_t first_open;
	uint64_t open_ns;
};

/* Adds those of @hit, whose own tally has @setting, @time and slots of @slot_bits. False when out of memory.
 */
bool sift_block_tallies_add(struct sift_block_tallies *blocks, const struct sift_hit *hit,
                            struct sift_resolver *resolver, const struct sift_setting *setting, uint64_t time,
                            unsigned slot_bits);
void sift_block_tallies_free(struct sift_block_tallies *blocks);
