/*
 * From when an overwritten recording has all its rings. Each is stored newest first, and one that wrapped has
 * lost its oldest records, so each begins at another time. All zeros is ready.
 */
#pragma once

#include "reader/record/stamp.h"

struct sift_overwriting {
	uint64_t ring_size; /* at least; 0 before the first record */
	uint64_t largest;   /* of the records so far */
	uint64_t user_stack_size;
	bool is_per_thread;
	uint64_t whole_from_ns;

	/* The records that are being read: one ring, or several that cannot be told apart. */
	uint64_t size, last_ns;
	uint64_t first_ring_ns; /* the first of those rings reaches back at least to this */
	int32_t cpu;
};

/* Takes, in file order, each record with a time that was written backward. */
void sift_overwriting_add(struct sift_overwriting *rings, const struct sift_header *header,
                          const struct sift_frame *frame, struct sift_stamp stamp);
/* After the last: the time before which records may be missing; 0 if none can be. */
uint64_t sift_overwriting_finish(struct sift_overwriting *rings);
