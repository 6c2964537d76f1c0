/* The samples of one event, summed by thread and call path in the pass's stack store. */
#pragma once

#include "decode/pass/pass.h"

struct sift_summed_event {
	const char *name; /* the option; NULL takes the first event that turns out to have samples */

	const struct sift_attr *event;       /* NULL if none was named or had samples */
	const struct sift_attr *other_event; /* the first of the others that had samples; NULL if none did */
	uint32_t first_index;                /* events from this one on come before the others */
};

/* Add it with a struct sift_summed_event, which is also its state. */
extern const struct sift_analysis sift_stack_sums_analysis;

/* Call it from take_sample(): adds @hit to the sums, as weighing @period. Returns its path; NULL on failure.
 */
const struct sift_path *sift_sum_sample(struct sift_pass *pass, const struct sift_hit *hit, uint64_t period);
