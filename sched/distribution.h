/* Counts delays exactly, in buckets that double in width: all together, by task or by CPU. */
#pragma once

#include "decode/filter.h"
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

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_distribution {
	const struct sift_filter *filter;
	enum sift_split split;

	SIFT_VEC(struct sift_delay_counts *) groups;
	struct sift_map by_key;
	struct sift_arena arena;
};

int sift_distribution_feed(struct sift_distribution *distribution, const struct sift_event *event,
                           const struct sift_sched_step *step, struct sift_error *err);
/* After the last event: leaves `groups` with CPUs in order, or tasks worst first. Filters by last name. */
void sift_distribution_finish(struct sift_distribution *distribution);
void sift_distribution_free(struct sift_distribution *distribution);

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
