#include "reader/base/histogram.h"

#define BUCKET_BITS 6
#define BUCKETS (1 << BUCKET_BITS)
#define OCTAVES (64 - BUCKET_BITS + 1)

/* NULL when out of memory. Counts stop at their largest value. */
static uint32_t *counts_of(uint32_t **octaves, unsigned octave)
{
	if (sift_unlikely(!octaves[octave]))
		octaves[octave] = sift_zalloc(BUCKETS, sizeof **octaves);
	return octaves[octave];
}

/* Octave 0 holds the values below BUCKETS, one to a bucket, and so does octave 1 for the next as many. */
static unsigned place_of(uint64_t value)
{
	unsigned shift = 63 - BUCKET_BITS - __builtin_clzll(value | BUCKETS);

	return shift * BUCKETS + (value >> shift);
}

bool sift_histogram_count(struct sift_histogram *histogram)
{
	size_t count = histogram->exact.len;
	uint16_t places[SIFT_MOST_EXACT];

	if (!histogram->octaves && !(histogram->octaves = sift_zalloc(OCTAVES, sizeof *histogram->octaves)))
		return false;
	/* In a loop of their own, the counts can miss the cache together. */
	for (size_t i = 0; i < count; i++)
		places[i] = place_of(histogram->exact.at[i]);
	for (size_t i = 0; i < count; i++) {
		uint32_t *counts = counts_of(histogram->octaves, places[i] / BUCKETS);

		if (!counts)
			return false;
		counts[places[i] % BUCKETS] += counts[places[i] % BUCKETS] < UINT32_MAX;
	}
	histogram->exact.len = 0;
	return true;
}

static void add_counts(uint32_t *restrict counts, const uint32_t *restrict more)
{
	for (unsigned bucket = 0; bucket < BUCKETS; bucket++)
		counts[bucket] += more[bucket] < ~counts[bucket] ? more[bucket] : ~counts[bucket];
}

bool sift_histogram_merge(struct sift_histogram *into, const struct sift_histogram *from)
{
	sift_vec_each(value, &from->exact)
		if (!sift_histogram_add(into, *value))
			return false;
	if (from->octaves && !sift_histogram_count(into))
		return false;
	for (unsigned octave = 0; from->octaves && octave < OCTAVES; octave++) {
		if (!from->octaves[octave])
			continue;
		if (!counts_of(into->octaves, octave))
			return false;
		add_counts(into->octaves[octave], from->octaves[octave]);
	}
	return true;
}

static int compare_values(const void *a, const void *b)
{
	return sift_compare(*(const uint64_t *)a, *(const uint64_t *)b);
}

bool sift_histogram_finish(struct sift_histogram *histogram)
{
	if (histogram->octaves)
		return sift_histogram_count(histogram);
	sift_vec_sort(&histogram->exact, compare_values);
	return true;
}

static uint64_t sum_of(const uint32_t *counts)
{
	uint64_t sum = 0;

	for (unsigned bucket = 0; counts && bucket < BUCKETS; bucket++)
		sum += counts[bucket];
	return sum;
}

static uint64_t nearest_rank(uint64_t count, unsigned percent)
{
	return sift_max((count * percent + 99) / 100, 1);
}

/* The middle of the bucket that has it. */
static uint64_t counted_percentile(uint32_t *const *octaves, unsigned percent)
{
	uint64_t sums[OCTAVES], total = 0, rank, width;
	unsigned octave = 0, bucket = 0;

	for (unsigned i = 0; i < OCTAVES; i++)
		total += sums[i] = sum_of(octaves[i]);
	if (!total)
		return 0;
	for (rank = nearest_rank(total, percent); rank > sums[octave]; octave++)
		rank -= sums[octave];
	for (; rank > octaves[octave][bucket]; bucket++)
		rank -= octaves[octave][bucket];
	if (!octave)
		return bucket;
	width = UINT64_C(1) << (octave - 1);
	return (BUCKETS + bucket) * width + width / 2;
}

uint64_t sift_histogram_percentile(const struct sift_histogram *histogram, unsigned percent)
{
	if (histogram->octaves)
		return counted_percentile(histogram->octaves, percent);
	return histogram->exact.len ? histogram->exact.at[nearest_rank(histogram->exact.len, percent) - 1]
	                            : 0;
}

void sift_histogram_free(struct sift_histogram *histogram)
{
	for (unsigned i = 0; histogram->octaves && i < OCTAVES; i++)
		sift_free(histogram->octaves[i]);
	sift_free(histogram->octaves);
	sift_vec_free(&histogram->exact);
	histogram->octaves = NULL;
}

void sift_buckets_used(const uint64_t *buckets, unsigned *first, unsigned *end)
{
	for (*end = SIFT_BUCKETS; *end && !buckets[*end - 1];)
		--*end;
	for (*first = 0; *first < *end && !buckets[*first];)
		++*first;
}
