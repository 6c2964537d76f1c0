/*
 * For each place in a recording, the time of the oldest record that is still to come: the promise that round
 * markers make, but true. Places are ranks, as in struct sift_block. All zeros is empty.
 */
#pragma once

#include "reader/base/vec.h"

#define SIFT_WATERMARK_STEP (256 * SIFT_KIB)

typedef SIFT_VEC(uint64_t) sift_watermarks;

/* Takes each block in turn. False when out of memory. */
static inline bool sift_watermarks_add(sift_watermarks *watermarks, uint64_t rank, uint64_t oldest_ns)
{
	size_t step = rank / SIFT_WATERMARK_STEP;

	while (watermarks->len <= step)
		if (!sift_vec_push(watermarks, UINT64_MAX))
			return false;
	watermarks->at[step] = sift_min(watermarks->at[step], oldest_ns);
	return true;
}

static inline void sift_watermarks_finish(sift_watermarks *watermarks)
{
	for (size_t step = watermarks->len; step-- > 1;)
		watermarks->at[step - 1] = sift_min(watermarks->at[step - 1], watermarks->at[step]);
}

/* A time that all records from @rank on are after, or else 0. */
static inline uint64_t sift_watermark_at(const sift_watermarks *watermarks, uint64_t rank)
{
	size_t step = rank / SIFT_WATERMARK_STEP;

	return step < watermarks->len ? sift_max(watermarks->at[step], 1) - 1 : UINT64_MAX;
}
