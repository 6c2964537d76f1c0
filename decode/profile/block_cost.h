/*
 * What a branch stack says of the code that ran between two of its branches: the cycles that it took, and how
 * often some events happened. Such a block is known by the branch that ends it.
 */
#pragma once

#include "decode/tasks/hit.h"

/* As many as Intel's processors have. */
#define SIFT_MOST_BRANCH_COUNTERS 4

/* The events whose counts come with each branch, in their order there. */
struct sift_branch_counters {
	const struct sift_attr *events[SIFT_MOST_BRANCH_COUNTERS];
	unsigned count;
	unsigned width; /* of each, in bits */
};

/* All zeros is a block that never ran. */
struct sift_block_cost {
	uint64_t runs, cycles;
	uint64_t counts[SIFT_MOST_BRANCH_COUNTERS];
	uint16_t least_cycles, most_cycles;
	uint8_t saturated; /* a bit for each counter that was full at some time, and may have missed events */
};

/* Those in the samples of @attr. There are none if the recording does not say how to read them. */
struct sift_branch_counters sift_branch_counters_of(const struct sift_header *header,
                                                    const struct sift_attr *attr);

/* Set the first two members, and leave the rest zero. */
struct sift_block_cursor {
	const struct sift_header *header;
	const struct sift_hit *hit;

	uint32_t next;
	struct sift_branch_counters counters;
};

/* Gives the next branch that has cycles: its address, and the cost of that one run. False at the end. */
bool sift_block_next(struct sift_block_cursor *cursor, uint64_t *address, struct sift_block_cost *cost);

void sift_block_cost_add(struct sift_block_cost *sum, const struct sift_block_cost *part);
