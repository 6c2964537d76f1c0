/* The tables of `sched hist`. */
#pragma once

#include "export/table.h"
#include "sched/distribution.h"

extern const struct sift_table sift_hist_table, sift_hist_groups_table;

/* Puts the rows of one group, for whichever of the two tables @sink has. */
int sift_hist_put(struct sift_sink *sink, const struct sift_delay_counts *counts, struct sift_error *err);
