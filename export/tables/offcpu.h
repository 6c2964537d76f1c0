/* The rows of `offcpu`. @tree is scratch space. */
#pragma once

#include "export/table.h"
#include "offcpu/longest.h"
#include "offcpu/summary.h"
#include "offcpu/waits.h"

extern const struct sift_table sift_wait_sums_table, sift_waits_table;

/* @label takes the place of the name, for a row of totals; otherwise it is NULL. */
int sift_wait_sums_put(struct sift_sink *sink, enum sift_source_kind source,
                       const struct sift_wait_group *group, const char *label, struct sift_tree *tree,
                       struct sift_error *err);
int sift_waits_put(struct sift_sink *sink, enum sift_source_kind source,
                   const struct sift_ranked_wait *ranked, struct sift_tree *tree, struct sift_error *err);
