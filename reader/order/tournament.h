/*
 * Finds the earliest of a changing set of runs. Which CPU has the next record is a coin toss, and a heap pays
 * for that in mispredicted branches. A tournament plays the same matches whoever wins, so only a tie needs a
 * branch. All zeros is empty.
 */
#pragma once

#include "reader/base/vec.h"

#define SIFT_LEAF_BITS 20
/* Past every time that takes part. */
#define SIFT_NEVER (UINT64_MAX - 1)

struct sift_tournament_node {
	uint64_t time;
	uint64_t tag; /* a rank, which breaks ties, above SIFT_LEAF_BITS of leaf number */
};

struct sift_tournament {
	/* [1] is the winner, and the leaves follow the inner nodes, from [leaves]. */
	struct sift_tournament_node *nodes;
	void **items;  /* by leaf */
	size_t leaves; /* a power of two */
	SIFT_VEC(uint32_t) free_leaves;
};

static inline bool sift_tournament_is_empty(const struct sift_tournament *t)
{
	return t->free_leaves.len == t->leaves;
}

static inline size_t sift_tournament_leaf(struct sift_tournament_node entry)
{
	return entry.tag & ((1 << SIFT_LEAF_BITS) - 1);
}

/* Puts @entry in its leaf, and replays the matches on its way to the top. */
static inline void sift_tournament_update(struct sift_tournament *t, struct sift_tournament_node entry)
{
	struct sift_tournament_node *nodes = t->nodes;
	size_t node = t->leaves + sift_tournament_leaf(entry);
	uint64_t time = entry.time, tag = entry.tag;

	for (; node > 1; node /= 2) {
		uint64_t other_time = nodes[node ^ 1].time, other_tag = nodes[node ^ 1].tag;
		uint64_t lost = -(uint64_t)(other_time < time);

		if (sift_unlikely(other_time == time))
			lost = -(uint64_t)(other_tag < tag);
		nodes[node].time = time;
		nodes[node].tag = tag;
		time = sift_min(time, other_time);
		tag ^= (tag ^ other_tag) & lost; /* lost ? other_tag : tag, without a branch */
	}
	nodes[1].time = time;
	nodes[1].tag = tag;
}

/* False when out of memory or of leaves. */
bool sift_tournament_push(struct sift_tournament *t, uint64_t time, uint64_t rank, void *item);
/* Takes out the winner, and returns its item. */
void *sift_tournament_pop(struct sift_tournament *t);
void sift_tournament_free(struct sift_tournament *t);
