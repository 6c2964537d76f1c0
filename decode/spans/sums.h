/* Sums spans by a choice of keys. Memory follows the number of groups. */
#pragma once

#include "decode/pass/pool.h"
#include "decode/spans/span.h"
#include "reader/base/histogram.h"

/* What spans can be grouped by. The labels come last. */
enum sift_span_key {
	SIFT_SPANS_BY_NAME,
	SIFT_SPANS_BY_TASK,
	SIFT_SPANS_BY_PROCESS,
	SIFT_SPANS_BY_COMM,
	SIFT_SPANS_BY_CGROUP,
	SIFT_SPANS_BY_CPU,
	SIFT_SPANS_BY_STACK,
	SIFT_SPANS_BY_PERIOD,
	SIFT_SPANS_BY_LABEL,
	SIFT_SPAN_KEYS = SIFT_SPANS_BY_LABEL + SIFT_SPAN_LABELS,
};

#define SIFT_BY(key) (1U << SIFT_SPANS_BY_##key)
#define SIFT_BY_LABEL(label) (1U << (SIFT_SPANS_BY_LABEL + (label)))

/* Each puts the largest first; names ascend. */
enum sift_span_order {
	SIFT_SPANS_BY_TOTAL,
	SIFT_SPANS_BY_COUNT,
	SIFT_SPANS_BY_AVG,
	SIFT_SPANS_BY_P50,
	SIFT_SPANS_BY_P99,
	SIFT_SPANS_BY_MAX,
	SIFT_SPANS_BY_MIN,
	SIFT_SPANS_BY_ALPHABET,
	SIFT_SPANS_BY_FIRST_FIGURE,
};

/* A span with what its task was called, and where that was, as it ended. */
struct sift_kept_span {
	struct sift_span span;
	const char *comm, *cgroup;
	const struct sift_tag
		*tag; /* among many: of its recording, or of the group that it is the first of */
};

static inline struct sift_kept_span sift_span_keep(const struct sift_span *span)
{
	return (struct sift_kept_span){ *span, span->task ? span->task->comm : NULL,
		                        span->task ? span->task->cgroup : NULL, NULL };
}

/* @kept with the names of @pool, and with its task and its stack only if those are wanted. */
struct sift_kept_span sift_span_in_pool(struct sift_kept_span kept, bool with_task, bool with_stack,
                                        struct sift_pool *pool);

struct sift_span_group {
	uint64_t values[SIFT_SPAN_KEYS]; /* of its first span, for comparing */
	unsigned keys, watched; /* those that make it a group; and the others in which all agree so far */
	uint64_t count, unmeasured, total_ns, min_ns, max_ns, p50_ns, p99_ns;
	struct sift_figure_sum {
		uint64_t sum, most, count; /* of the measured spans that know it */
	} figures[SIFT_SPAN_FIGURES];
	struct sift_histogram histogram;
	uint64_t *buckets; /* NULL unless they are wanted */
	uint64_t max_start_ns;
	const struct sift_task *max_task;
	const struct sift_tag *max_tag; /* among many, the recording of that */
	struct sift_kept_span first;
	size_t index;
};

static inline bool sift_group_agrees(const struct sift_span_group *group, unsigned key)
{
	return (group->keys | group->watched) >> key & 1;
}

static inline uint64_t sift_group_average(const struct sift_span_group *group)
{
	return group->total_ns / sift_max(group->count, 1);
}

#define SIFT_RECENT_GROUP_BITS 10

/* Leads to a group that has nothing left to watch, without a look at every key. */
struct sift_recent_group {
	uint64_t key;
	const char *label;
	struct sift_span_group *group;
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_span_sums {
	unsigned keys;     /* a bit for each */
	unsigned watched;  /* likewise: those of which to note whether a group agrees in them */
	unsigned unsummed; /* a bit for each figure that has no total */
	enum sift_span_order order;
	bool wants_buckets, skips_percentiles, keeps_histograms;
	const struct sift_periods *periods;

	SIFT_VEC(struct sift_span_group *)
	groups; /* in order, at the end: by period, with the idle ones last */
	struct sift_map by_hash;
	struct sift_recent_group recent[1 << SIFT_RECENT_GROUP_BITS];
	struct sift_arena arena;
};

/* These return 0 or -1. */
int sift_span_sums_add(struct sift_span_sums *sums, const struct sift_span *span, struct sift_error *err);
int sift_span_sums_finish(struct sift_span_sums *sums, struct sift_error *err);
/* Adds the finished @part to @all, which starts as zeros. Finish that after the last. */
void sift_span_sums_merge(struct sift_span_sums *all, const struct sift_span_sums *part,
                          struct sift_pool *pool);
/* The group of merged @sums that is the same as @like, of others in the same pool; or NULL. */
const struct sift_span_group *sift_span_sums_find(const struct sift_span_sums *sums,
                                                  const struct sift_span_group *like);
/* What @order goes by. */
uint64_t sift_group_size(const struct sift_span_group *group, enum sift_span_order order);
void sift_span_sums_free(struct sift_span_sums *sums);
