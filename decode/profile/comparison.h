/*
 * Profiles side by side, with their entries matched by name. Each side is one run or the sum of several, and
 * the first is the baseline.
 */
#pragma once

#include "decode/profile/label.h"
#include "decode/profile/noise.h"

enum sift_compute {
	SIFT_DELTA_ABS,
	SIFT_DELTA,
	SIFT_RATIO,
	SIFT_WDIFF
};

/* Of a figure over the runs of one side. */
struct sift_spread {
	double sum, squares;
};

/* An entry on one side. */
struct sift_compared_side {
	struct sift_weight weight; /* no samples if it is absent there */
	struct sift_spread percents, periods;
	/* Of the change from the baseline, once the comparison is finished; NaN where there is none. */
	struct sift_interval delta, ratio;
};

struct sift_compared {
	struct sift_label label; /* with no binary, if that is not a key and the row has several */
	struct sift_compared_event *event;
	uint32_t index;
	struct sift_weight pending; /* of the run that is being added */
	struct sift_compared_side sides[];
};

/* An event, as all recordings that have it know it. */
struct sift_compared_event {
	struct sift_attr attr; /* as the first of them has it */
	size_t taken_by;       /* the number of the last run that had it */
	struct sift_compared *total;
	size_t rows, hot_rows;
	size_t runs[]; /* by side: how many have samples of it */
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_comparison {
	size_t sides;
	enum sift_compute compute;
	uint64_t old_weight, new_weight; /* for SIFT_WDIFF */
	size_t order; /* the side whose change the rows are sorted by; 0 for the baseline's share */

	SIFT_VEC(struct sift_compared *) rows;
	SIFT_VEC(struct sift_compared_event *) events;
	SIFT_VEC(struct sift_compared *) pending;
	size_t runs;
	struct sift_intern labels, texts;
	struct sift_arena arena;
};

/* Adds @profile as a run of @side, keeping no pointer into it. */
int sift_comparison_add(struct sift_comparison *comparison, size_t side, const struct sift_profile *profile,
                        struct sift_error *err);
/* Finds the intervals, and sorts by event; then significant changes come first, and among them the largest.
 */
void sift_comparison_finish(struct sift_comparison *comparison);
void sift_comparison_free(struct sift_comparison *comparison);

/* These give NaN where there is no answer: the side lacks the event, or a ratio has no baseline. */
double sift_compared_percent(const struct sift_compared *row, size_t side);
/* Periods count for each run. */
double sift_compared_change(const struct sift_comparison *comparison, enum sift_compute compute,
                            const struct sift_compared *row, size_t side);
/* Whether the interval of that change leaves out no change. */
bool sift_compared_is_significant(const struct sift_comparison *comparison, enum sift_compute compute,
                                  const struct sift_compared *row, size_t side);

/* For finishing: gives every row its intervals. Those of one event and side all hold, 19 times in 20. */
void sift_comparison_find_intervals(struct sift_comparison *comparison);

static inline double sift_compared_period(const struct sift_compared *row, size_t side)
{
	return (double)row->sides[side].weight.period / sift_max(row->event->runs[side], 1);
}
