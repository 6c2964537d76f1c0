/* Several profiles side by side, with their entries matched by name. The first is the baseline. */
#pragma once

#include "decode/profile/label.h"

enum sift_compute {
	SIFT_DELTA_ABS,
	SIFT_DELTA,
	SIFT_RATIO,
	SIFT_WDIFF
};

/* An event, as all recordings that have it know it. */
struct sift_compared_event {
	const char *name; /* in the first of them */
	uint64_t type, config, exclusions;
	uint32_t index;
	size_t taken_by;             /* 1 + the last profile that had it */
	struct sift_weight totals[]; /* by profile */
};

struct sift_compared {
	struct sift_label label; /* with no binary, if that is not a key and the row has several */
	const struct sift_compared_event *event;
	uint32_t index;
	struct sift_weight weights[]; /* by profile; no samples if it is absent there */
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_comparison {
	size_t profiles;
	enum sift_compute compute;
	uint64_t old_weight, new_weight; /* for SIFT_WDIFF */
	size_t order; /* the profile whose change the rows are sorted by; 0 for the baseline's share */

	SIFT_VEC(struct sift_compared *) rows;
	SIFT_VEC(struct sift_compared_event *) events;
	struct sift_intern labels, texts;
	struct sift_arena arena;
};

/* Adds @profile as number @index, keeping no pointer into it. */
int sift_comparison_add(struct sift_comparison *comparison, size_t index, const struct sift_profile *profile,
                        struct sift_error *err);
/* By event, and then largest change first. */
void sift_comparison_sort(struct sift_comparison *comparison);
void sift_comparison_free(struct sift_comparison *comparison);

/* These give NaN where there is no answer: the recording lacks the event, or a ratio has no baseline. */
double sift_compared_percent(const struct sift_compared *row, size_t index);
double sift_compared_change(const struct sift_comparison *comparison, enum sift_compute compute,
                            const struct sift_compared *row, size_t index);
