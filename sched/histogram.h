/*
 * Percentiles in bounded memory. The first values are kept as they are. After that each power of two is cut
 * into 64 buckets, whose middles are within 0.8% of any value in them. All zeros is empty.
 */
#pragma once

#include "reader/base/vec.h"

#define SIFT_BUCKET_BITS 6
#define SIFT_BUCKETS (1 << SIFT_BUCKET_BITS)
#define SIFT_OCTAVES (64 - SIFT_BUCKET_BITS + 1)

struct sift_histogram {
	uint32_t **octaves; /* NULL while the values are exact; each octave is allocated on first use */
	SIFT_VEC(uint64_t) exact;
};

/* Octave 0 holds the values below SIFT_BUCKETS, one to a bucket, and so does octave 1 for the next as many.
 */
static inline unsigned sift_octave_of(uint64_t value)
{
	return 64 - SIFT_BUCKET_BITS - __builtin_clzll(value | (SIFT_BUCKETS - 1));
}

static inline unsigned sift_bucket_of(uint64_t value, unsigned octave)
{
	return value >> (octave - !!octave) & (SIFT_BUCKETS - 1);
}

/* These give false when out of memory. */
bool sift_histogram_add_slowly(struct sift_histogram *histogram, uint64_t value);
bool sift_histogram_merge(struct sift_histogram *into, const struct sift_histogram *from);

static inline bool sift_histogram_add(struct sift_histogram *histogram, uint64_t value)
{
	unsigned octave = sift_octave_of(value);
	uint32_t *count;

	if (!histogram->octaves || sift_unlikely(!histogram->octaves[octave]))
		return sift_histogram_add_slowly(histogram, value);
	count = &histogram->octaves[octave][sift_bucket_of(value, octave)];
	*count += *count < UINT32_MAX;
	return true;
}

/* The nearest-rank percentile; 0 if the histogram is empty. It may sort the exact values. */
uint64_t sift_histogram_percentile(struct sift_histogram *histogram, unsigned percent);
void sift_histogram_free(struct sift_histogram *histogram);
