/* Counts delays exactly, in buckets that double in width: all together, by task or by CPU. */
#pragma once

#include "sched/machine.h"

/* Bucket 0 holds delays of zero, and bucket n those of n bits. */
#define SIFT_DELAY_BUCKETS 65

enum sift_split {
	SIFT_SPLIT_NONE,
	SIFT_SPLIT_TASK,
	SIFT_SPLIT_CPU,
};

struct sift_delay_counts {
	const struct sift_task *task; /* NULL unless split by task */
	int32_t cpu;                  /* on which the delays ended; -1 unless split by CPU */
	uint64_t verdicts[SIFT_VERDICTS];
	uint64_t total_ns, max_ns;
	uint64_t buckets[SIFT_DELAY_BUCKETS];
};

struct sift_distribution {
	const struct sift_filter *filter;
	enum sift_split split;
	SIFT_VEC(struct sift_delay_counts *) groups; /* at the end: CPUs in order, or tasks worst first */
	struct sift_map by_key;
	struct sift_arena arena;
};

/* Its state is a struct sift_distribution, and its options an enum sift_split, by default by task. Filters by
 * last name. */
extern const struct sift_analysis sift_distribution_analysis;
extern const struct sift_table sift_hist_table, sift_hist_groups_table;

/* Puts the rows of one group, for whichever of the two tables @sink has. */
int sift_hist_put(struct sift_sink *sink, const struct sift_delay_counts *counts, struct sift_error *err);

/* The buckets from the first that holds a delay to the last, with *@end just past it. */
void sift_buckets_used(const struct sift_delay_counts *counts, unsigned *first, unsigned *end);

static inline uint64_t sift_bucket_least(unsigned bucket)
{
	return bucket ? UINT64_C(1) << (bucket - 1) : 0;
}

static inline uint64_t sift_bucket_most(unsigned bucket)
{
	return bucket ? UINT64_MAX >> (64 - bucket) : 0;
}
