/*
 * Stacks by function, each kept once as a path through a tree of callers. Whatever sums by stack keeps a
 * path's index, so memory follows the number of distinct stacks. All zeros is empty.
 */
#pragma once

#include "decode/stack.h"

struct sift_path {
	const struct sift_path *caller; /* NULL for an outermost frame */
	const struct sift_symbol
		*symbol; /* NULL if unknown; each such location is then a function of its own */
	const struct sift_location *location; /* the first seen in this function on this path */
	uint64_t ip;                          /* likewise */
	uint32_t index;                       /* dense, from 0; a caller's is less than its callee's */
	uint32_t depth;                       /* 1 for an outermost frame */
};

struct sift_paths {
	SIFT_VEC(const struct sift_path *) all;
	struct sift_map by_key; /* of the caller and the function */
	struct sift_arena arena;
};

/* The path of the innermost frame of @stack, which must have one. NULL when out of memory. */
const struct sift_path *sift_paths_add(struct sift_paths *paths, const struct sift_stack *stack);
void sift_paths_free(struct sift_paths *paths);
