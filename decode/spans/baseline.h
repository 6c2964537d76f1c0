/* Pairs the sums of spans with those of a baseline. Both have been merged in one pool, and ranked. */
#pragma once

#include "decode/spans/tables.h"

/* One of the two is NULL if the group is on one side only. */
struct sift_span_pair {
	const struct sift_span_group *before, *after;
};

/* All zeros is empty. It must not move. */
struct sift_span_baseline {
	/* In order of how much the figure that sorts the sums grew; then the new ones, and those that are
	 * gone. */
	SIFT_VEC(struct sift_span_pair) pairs;
	struct sift_table table; /* the keys of the family's sums, and then the figures of both sides */
	struct sift_column columns[SIFT_MOST_SPAN_COLUMNS];
};

/* These return 0 or -1. Free `pairs` in any case. */
int sift_span_baseline_compare(struct sift_span_baseline *baseline, const struct sift_spans *before,
                               const struct sift_spans *after, struct sift_error *err);
/* @stack is the cell of that name. */
int sift_span_pair_put(struct sift_sink *sink, const struct sift_spans *after, struct sift_span_pair pair,
                       struct sift_value stack, struct sift_error *err);

static inline const struct sift_span_group *sift_span_pair_latest(struct sift_span_pair pair)
{
	return pair.after ? pair.after : pair.before;
}
