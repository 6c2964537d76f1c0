#include "sched/histogram.h"

#define MOST_EXACT 128

static bool add_to_bucket(struct sift_histogram *histogram, unsigned octave, unsigned bucket, uint64_t count)
{
	uint32_t **counts = &histogram->octaves[octave];

	if (!*counts && !(*counts = sift_zalloc(SIFT_BUCKETS, sizeof **counts)))
		return false;
	(*counts)[bucket] = sift_min((*counts)[bucket] + count, UINT32_MAX);
	return true;
}

static bool add_inexactly(struct sift_histogram *histogram, uint64_t value)
{
	unsigned octave = sift_octave_of(value);

	return add_to_bucket(histogram, octave, sift_bucket_of(value, octave), 1);
}

static bool use_buckets(struct sift_histogram *histogram)
{
	if (histogram->octaves)
		return true;
	histogram->octaves = sift_zalloc(SIFT_OCTAVES, sizeof *histogram->octaves);
	if (!histogram->octaves)
		return false;
	sift_vec_each(value, &histogram->exact)
		if (!add_inexactly(histogram, *value))
			return false;
	sift_vec_free(&histogram->exact);
	return true;
}

bool sift_histogram_add_slowly(struct sift_histogram *histogram, uint64_t value)
{
	if (!histogram->octaves && histogram->exact.len < MOST_EXACT)
		return sift_vec_push(&histogram->exact, value);
	return use_buckets(histogram) && add_inexactly(histogram, value);
}

/* The buckets are numbered through all octaves. */
static uint64_t count_in(const struct sift_histogram *histogram, unsigned number)
{
	const uint32_t *counts = histogram->octaves[number / SIFT_BUCKETS];

	return counts ? counts[number % SIFT_BUCKETS] : 0;
}

bool sift_histogram_merge(struct sift_histogram *into, const struct sift_histogram *from)
{
	sift_vec_each(value, &from->exact)
		if (!sift_histogram_add(into, *value))
			return false;
	if (from->octaves && !use_buckets(into))
		return false;
	for (unsigned i = 0; from->octaves && i < SIFT_OCTAVES * SIFT_BUCKETS; i++)
		if (count_in(from, i) &&
		    !add_to_bucket(into, i / SIFT_BUCKETS, i % SIFT_BUCKETS, count_in(from, i)))
			return false;
	return true;
}

static uint64_t middle_of(unsigned number)
{
	unsigned octave = number / SIFT_BUCKETS;
	uint64_t width = UINT64_C(1) << (octave - !!octave);

	return (number % SIFT_BUCKETS + (octave ? SIFT_BUCKETS : 0)) * width + width / 2;
}

static int compare_values(const void *a, const void *b)
{
	return sift_compare(*(const uint64_t *)a, *(const uint64_t *)b);
}

static uint64_t nearest_rank(uint64_t count, unsigned percent)
{
	return sift_max((count * percent + 99) / 100, 1);
}

uint64_t sift_histogram_percentile(struct sift_histogram *histogram, unsigned percent)
{
	uint64_t count = 0, rank;

	if (!histogram->octaves) {
		sift_vec_sort(&histogram->exact, compare_values);
		return histogram->exact.len
		               ? histogram->exact.at[nearest_rank(histogram->exact.len, percent) - 1]
		               : 0;
	}
	for (unsigned i = 0; i < SIFT_OCTAVES * SIFT_BUCKETS; i++)
		count += count_in(histogram, i);
	rank = nearest_rank(count, percent);
	for (unsigned i = 0; i < SIFT_OCTAVES * SIFT_BUCKETS; i++) {
		if (rank <= count_in(histogram, i))
			return middle_of(i);
		rank -= count_in(histogram, i);
	}
	return 0;
}

void sift_histogram_free(struct sift_histogram *histogram)
{
	for (unsigned i = 0; histogram->octaves && i < SIFT_OCTAVES; i++)
		sift_free(histogram->octaves[i]);
	sift_free(histogram->octaves);
	sift_vec_free(&histogram->exact);
	histogram->octaves = NULL;
}
