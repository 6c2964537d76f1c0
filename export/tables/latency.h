/* The rows of `sched latency`. */
#pragma once

#include "export/table.h"
#include "sched/latency.h"

extern const struct sift_table sift_latency_table;

/* @label takes the place of the name, for a row of totals; otherwise it is NULL. */
int sift_latency_put(struct sift_sink *sink, const struct sift_latency_row *row, const char *label,
                     struct sift_error *err);
