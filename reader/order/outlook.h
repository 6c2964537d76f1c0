/*
 * For each place in a recording, the time of the oldest record that is still to come: the promise that round
 * markers make, but true. Places are ranks, as in struct sift_block. All zeros is empty.
 */
#pragma once

#include "reader/base/vec.h"

#define SIFT_OUTLOOK_STEP (256 * SIFT_KIB)

typedef SIFT_VEC(uint64_t) sift_outlook;

/* Takes each block in turn. False when out of memory. */
static inline bool sift_outlook_add(sift_outlook *outlook, uint64_t rank, uint64_t oldest_ns)
{
	size_t step = rank / SIFT_OUTLOOK_STEP;

	while (outlook->len <= step)
		if (!sift_vec_push(outlook, UINT64_MAX))
			return false;
	outlook->at[step] = sift_min(outlook->at[step], oldest_ns);
	return true;
}

static inline void sift_outlook_finish(sift_outlook *outlook)
{
	for (size_t step = outlook->len; step-- > 1;)
		outlook->at[step - 1] = sift_min(outlook->at[step - 1], outlook->at[step]);
}

/* A time that all records from @rank on are after, or else 0. */
static inline uint64_t sift_outlook_safe_until(const sift_outlook *outlook, uint64_t rank)
{
	size_t step = rank / SIFT_OUTLOOK_STEP;

	return step < outlook->len ? sift_max(outlook->at[step], 1) - 1 : UINT64_MAX;
}
