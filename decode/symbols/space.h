/*
 * An address space: ranges that do not overlap, of which a new one replaces what it covers. It is a treap
 * whose nodes are copied on write, so a fork takes constant time and a change logarithmic time.
 */
#pragma once

#include "reader/base/arena.h"

struct sift_range {
	uint64_t start, end;
	uint64_t bias; /* added to an address, it gives the offset in the target */
	void *target;
};

/* The nodes of any number of spaces, which live as long as it does. All zeros is empty. */
struct sift_space_pool {
	struct sift_arena arena;
	struct sift_space_node *spare;
	uint64_t stamps;
};

/* All zeros is empty. */
struct sift_space {
	struct sift_space_node *root;
	uint64_t version;    /* two spaces of a pool that have the same hold the same */
	uint64_t owner;      /* the mark of the nodes that are its alone */
	const void *program; /* in a process's, the target that the last exec mapped; or NULL */
};

/* Both give false when out of memory, and may then have lost ranges. One without a target unmaps. */
bool sift_space_put(struct sift_space_pool *pool, struct sift_space *space, struct sift_range range);
/* Gives @child the ranges of @parent, beneath any that it already has. */
bool sift_space_inherit(struct sift_space_pool *pool, struct sift_space *child, struct sift_space *parent);
/* Empties it. The nodes that it never shared are used again. */
void sift_space_clear(struct sift_space_pool *pool, struct sift_space *space);

/* NULL if there is none. It lasts until the next change. */
const struct sift_range *sift_space_find(const struct sift_space *space, uint64_t address);
/* The same, or else the nearest range above. */
const struct sift_range *sift_space_after(const struct sift_space *space, uint64_t address);

/* The range that holds @address, or else the hole that does, which has no target. */
struct sift_range sift_space_around(const struct sift_space *space, uint64_t address);

static inline void *sift_space_target(const struct sift_space *space, uint64_t address)
{
	const struct sift_range *range = sift_space_find(space, address);

	return range ? range->target : NULL;
}

/* The end of a range, which stops at the top of memory instead of wrapping. */
static inline uint64_t sift_range_end(uint64_t start, uint64_t len)
{
	return start + sift_min(len, UINT64_MAX - start);
}
