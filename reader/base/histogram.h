/*
 * Percentiles in bounded memory. Values are kept as they are until there are too many. Then they are counted
 * in buckets, 64 to each power of two, whose middles are within 0.8% of any value in them. Counting a batch
 * at a time also spares a cache miss for each value. All zeros is empty.
 */
#pragma once

#include "reader/base/vec.h"

#define SIFT_MOST_EXACT 128

struct sift_histogram {
	SIFT_VEC(uint64_t) exact;
	uint32_t **octaves; /* NULL until a batch has been counted; each octave is allocated on first use */
};

/* These give false when out of memory. */

/* Moves the exact values to the buckets. */
bool sift_histogram_count(struct sift_histogram *histogram);
bool sift_histogram_merge(struct sift_histogram *into, const struct sift_histogram *from);

static inline bool sift_histogram_add(struct sift_histogram *histogram, uint64_t value)
{
	if (sift_unlikely(histogram->exact.len == SIFT_MOST_EXACT) && !sift_histogram_count(histogram))
		return false;
	return sift_vec_push(&histogram->exact, value);
}

/* Call this after the last value, and before asking for percentiles. */
bool sift_histogram_finish(struct sift_histogram *histogram);

/* The nearest-rank percentile; 0 if the histogram is empty. */
uint64_t sift_histogram_percentile(const struct sift_histogram *histogram, unsigned percent);
void sift_histogram_free(struct sift_histogram *histogram);

/* For charts, values are counted exactly, in buckets that double in width: bucket n holds those of n bits. */
#define SIFT_BUCKETS 65

static inline unsigned sift_bucket_of(uint64_t value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}

static inline uint64_t sift_bucket_least(unsigned bucket)
{
	return bucket ? UINT64_C(1) << (bucket - 1) : 0;
}

static inline uint64_t sift_bucket_most(unsigned bucket)
{
	return bucket ? UINT64_MAX >> (64 - bucket) : 0;
}

/* The buckets from the first that holds a value to the last, with *@end just past it. */
void sift_buckets_used(const uint64_t *buckets, unsigned *first, unsigned *end);
