/*
 * Stacks by function, each kept once as a path through a tree of callers. Whatever sums by stack keeps a
 * path's index, so memory follows the number of distinct stacks. All zeros is empty.
 */
#pragma once

#include "decode/unwind/stack.h"

struct sift_path {
	const struct sift_path *caller; /* NULL for an outermost frame */
	struct sift_stack_frame frame;  /* the first seen in this function on this path */
	uint32_t index;                 /* dense, from 0; a caller's is less than its callee's */
	uint32_t depth;                 /* 1 for an outermost frame */
	/* Most paths have just one callee, which then needs no place in the map. */
	const struct sift_path *first_callee;
	uint32_t function; /* sift_frame_function() */
};

struct sift_paths {
	SIFT_VEC(const struct sift_path *) all;
	SIFT_VEC(uint32_t) outermost; /* by function: the path's index plus 1, or 0 */
	struct sift_map by_key; /* of the caller and the function, for those that are neither outermost nor
	                           first callees */
	struct sift_arena arena;
};

/* A number for the frame's function. Where the symbol is unknown, each location is a function of its own. */
static inline uint32_t sift_frame_function(const struct sift_stack_frame *frame)
{
	return frame->symbol ? 2 * frame->symbol->index : 2 * frame->location->index + 1;
}

/* The path of the innermost frame of @stack, which must have one. NULL when out of memory. */
const struct sift_path *sift_paths_add(struct sift_paths *paths, const struct sift_stack *stack);
/* The path of @frame below @caller, which is NULL for an outermost one. NULL when out of memory. */
const struct sift_path *sift_paths_extend(struct sift_paths *paths, const struct sift_path *caller,
                                          const struct sift_stack_frame *frame);
void sift_paths_free(struct sift_paths *paths);
