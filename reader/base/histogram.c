#include "reader/base/histogram.h"

#define BUCKET_BITS 6
#define BUCKETS (1 << BUCKET_BITS)
#define OCTAVES (64 - BUCKET_BITS + 1)

/* NULL when out of memory. Counts stop at their largest value. */
static uint32_t *counts_of(struct sift_histogram *histogram, unsigned octave)
{
	uint32_t **counts = &histogram->octaves[octave];

	return *counts ? *counts : (*counts = sift_zalloc(BUCKETS, sizeof **counts));
}

/* Octave 0 holds the values below BUCKETS, one to a bucket, and so does octave 1 for the next as many. */
bool sift_histogram_count(struct sift_histogram *histogram)
{
	if (!histogram->octaves && !(histogram->octaves = sift_zalloc(OCTAVES, sizeof *histogram->octaves)))
		return false;
	sift_vec_each(value, &histogram->exact) {
		unsigned octave = 64 - BUCKET_BITS - __builtin_clzll(*value | (BUCKETS - 1));
		unsigned bucket = *value >> (octave - !!octave) & (BUCKETS - 1);
		uint32_t *counts = counts_of(histogram, octave);

		if (!counts)
			return false;
		counts[bucket] += counts[bucket] < UINT32_MAX;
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
		if (!counts_of(into, octave))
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

/* Counts through the buckets up to @rank, and sets *@middle to that bucket's. Returns the count. */
static uint64_t count_up_to(const struct sift_histogram *histogram, uint64_t rank, uint64_t *middle)
{
	uint64_t count = 0;

	for (unsigned octave = 0; octave < OCTAVES; octave++) {
		uint64_t width = UINT64_C(1) << (octave - !!octave);

		for (unsigned bucket = 0; histogram->octaves[octave] && bucket < BUCKETS; bucket++) {
			count += histogram->octaves[octave][bucket];
			*middle = (bucket + (octave ? BUCKETS : 0)) * width + width / 2;
			if (count >= rank)
				return count;
		}
	}
	return count;
}

static uint64_t nearest_rank(uint64_t count, unsigned percent)
{
	return sift_max((count * percent + 99) / 100, 1);
}

uint64_t sift_histogram_percentile(const struct sift_histogram *histogram, unsigned percent)
{
	uint64_t value = 0;

	if (histogram->octaves)
		count_up_to(histogram, nearest_rank(count_up_to(histogram, UINT64_MAX, &value), percent),
		            &value);
	else if (histogram->exact.len)
		value = histogram->exact.at[nearest_rank(histogram->exact.len, percent) - 1];
	return value;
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
