/* Counts delays exactly, in buckets that double in width: all together, or by group and by period. */
#pragma once

#include "decode/pass/pool.h"
#include "reader/base/histogram.h"
#include "sched/machine.h"

enum sift_split {
	SIFT_SPLIT_NONE,
	SIFT_SPLIT_TASK,
	SIFT_SPLIT_CPU,
	SIFT_SPLIT_PROCESS,
	SIFT_SPLIT_COMM,
	SIFT_SPLIT_CGROUP,
};

/* What the split does not go by is zero. It has no padding. */
struct sift_delay_key {
	const struct sift_task *task; /* or a process's leader */
	const char *name;             /* a comm or a cgroup */
	int64_t cpu;                  /* on which the delays ended; else -1 */
	uint64_t period_ns;
	const struct sift_tag *tag; /* if many recordings are kept apart */
};

struct sift_delay_counts {
	struct sift_delay_key key;
	uint64_t verdicts[SIFT_VERDICTS];
	uint64_t total_ns, max_ns;
	uint64_t buckets[SIFT_BUCKETS];
	size_t index; /* of its first task */
};

struct sift_distribution {
	enum sift_split split;
	SIFT_VEC(struct sift_delay_counts *)
	groups; /* at the end: by period, and then CPUs in order or else worst first */
	struct sift_map by_key;
	struct sift_arena arena;
};

/* Its state is a struct sift_distribution, and its options an enum sift_split, by default by task. Tasks are
 * selected and grouped by their last names. */
extern const struct sift_analysis sift_distribution_analysis;
extern const struct sift_table sift_hist_table, sift_hist_groups_table;

/* Adds the finished @part to @all, which starts as zeros. Sort that after the last, and free it. */
void sift_distribution_merge(struct sift_distribution *all, const struct sift_distribution *part,
                             struct sift_pool *pool);
void sift_distribution_sort(struct sift_distribution *distribution);
void sift_distribution_free(void *state);

/* Puts the rows of one group, for whichever of the two tables @sink has. */
int sift_hist_put(struct sift_sink *sink, const struct sift_delay_counts *counts, enum sift_split split,
                  struct sift_error *err);
