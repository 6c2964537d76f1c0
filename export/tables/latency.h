/* The rows of `sched latency`. */
#pragma once

#include "export/table.h"
#include "sched/baseline.h"

/* By task or by name, and by cgroup; then the same two for a comparison. */
extern const struct sift_table sift_latency_table, sift_cgroup_latency_table;
extern const struct sift_table sift_baseline_table, sift_cgroup_baseline_table;

/* @label takes the place of the name, for a row of totals; otherwise it is NULL. */
int sift_latency_put(struct sift_sink *sink, const struct sift_latency_row *row, const char *label,
                     struct sift_error *err);
int sift_baseline_put(struct sift_sink *sink, const struct sift_latency_pair *pair, const char *label,
                      struct sift_error *err);
