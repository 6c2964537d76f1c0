/*
 * Puts what the scheduler's state machine, the waits, the sampler and a hardware trace tell on a timeline,
 * as far as its filter selects it. It judges nothing for itself. What it draws as samples or calls is also
 * summed in the pass's stack store.
 */
#pragma once

#include "decode/pt/functions.h"
#include "offcpu/timeline/span_plotter.h"

/* Set the timeline, which the pass leaves finished, and leave the rest zero. */
struct sift_plotter {
	struct sift_timeline *timeline;
	SIFT_VEC(const struct sift_attr *) sampled; /* by event; NULL until it has a sample */
	bool has_instructions;                      /* of a hardware trace; their sums have no event */

	struct sift_pass *pass;
	const struct sift_waits *waits;
	struct sift_wait latest; /* a switch-in has just ended it */
	struct sift_span_plotter spans;
	SIFT_VEC(bool) is_drawn; /* by event */
	struct sift_functions functions;
	struct sift_call_watcher watcher;
	int watched; /* -1 once the watcher has failed */
};

/* Add it with a struct sift_plotter, which is also its state. */
extern const struct sift_analysis sift_timeline_analysis;
