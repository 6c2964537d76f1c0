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

struct sift_player {
	uint64_t time;
	uint64_t tag; /* a rank, which breaks ties, above SIFT_LEAF_BITS of leaf number */
};

struct sift_tournament {
	/* By node: [1] is the winner, and the leaves follow the inner nodes, from [leaves]. */
	uint64_t *times, *tags;
	void **items;  /* by leaf */
	size_t leaves; /* a power of two */
	size_t pushes; /* since that last changed */
	SIFT_VEC(uint32_t) free_leaves;
};

static inline bool sift_tournament_is_empty(const struct sift_tournament *t)
{
	return t->free_leaves.len == t->leaves;
}

static inline struct sift_player sift_tournament_winner(const struct sift_tournament *t)
{
	return (struct sift_player){ t->times[1], t->tags[1] };
}

static inline size_t sift_tournament_leaf(uint64_t tag)
{
	return tag & ((1 << SIFT_LEAF_BITS) - 1);
}

/* Puts @player in its leaf, and replays the matches on its way to the top. Returns the winner. */
static inline struct sift_player sift_tournament_update(const struct sift_tournament *t,
                                                        struct sift_player player)
{
	uint64_t time = player.time, tag = player.tag;

	for (size_t node = t->leaves + sift_tournament_leaf(tag); node > 1; node /= 2) {
		uint64_t other_time = t->times[node ^ 1], other_tag = t->tags[node ^ 1];

		t->times[node] = time;
		t->tags[node] = tag;
		if (sift_unlikely(other_time == time)) {
			tag = sift_min(tag, other_tag);
		} else {
			tag = __builtin_expect_with_probability(other_time < time, 1, 0.5) ? other_tag : tag;
			time = sift_min(time, other_time);
		}
	}
	t->times[1] = time;
	t->tags[1] = tag;
	return (struct sift_player){ time, tag };
}

/* False when out of memory or of leaves. */
bool sift_tournament_push(struct sift_tournament *t, uint64_t time, uint64_t rank, void *item);
/* Takes out the winner, and returns its item. */
void *sift_tournament_pop(struct sift_tournament *t);
void sift_tournament_free(struct sift_tournament *t);
