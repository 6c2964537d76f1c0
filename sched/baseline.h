/* Pairs the latency of one recording with that of an earlier one, by the names of their rows. */
#pragma once

#include "sched/latency.h"

/* One of the two is NULL if the name is on one side only. */
struct sift_latency_pair {
	const struct sift_latency_row *before, *after;
};

typedef SIFT_VEC(struct sift_latency_pair) sift_latency_pairs;

/*
 * Both must be finished. The pairs come in order of how much their figures grew. Then come those that have no
 * delay on one side to compare, the new names, and the vanished ones.
 */
int sift_latency_compare(sift_latency_pairs *pairs, const struct sift_latency *before,
                         const struct sift_latency *after, const struct sift_latency_order *order,
                         struct sift_error *err);

static inline bool sift_latency_has_delays(const struct sift_latency_row *row)
{
	return row && row->sums.verdicts[SIFT_MEASURED];
}

static inline bool sift_latency_can_compare(const struct sift_latency_pair *pair)
{
	return sift_latency_has_delays(pair->before) && sift_latency_has_delays(pair->after);
}

/* For a pair that can be compared, and a key that is a figure. */
static inline int64_t sift_latency_change(const struct sift_latency_pair *pair, enum sift_latency_key key)
{
	return (int64_t)(sift_latency_figure(pair->after, key) - sift_latency_figure(pair->before, key));
}

/* By name, and by cgroup. */
extern const struct sift_table sift_baseline_table, sift_cgroup_baseline_table;

/* @label is as for sift_latency_put(). */
int sift_baseline_put(struct sift_sink *sink, const struct sift_latency_pair *pair, const char *label,
                      struct sift_error *err);
