/* Fills a timeline from a pass. What it draws as samples or calls is also summed in the pass's stack store.
 */
#pragma once

#include "offcpu/timeline/plotter.h"
#include "offcpu/timeline/span_plotter.h"

/* Set the plotter's timeline, which the pass leaves finished, and leave the rest zero. */
struct sift_timeline_builder {
	struct sift_plotter plotter;
	SIFT_VEC(const struct sift_attr *) sampled; /* by event; NULL until it has a sample */
	bool has_instructions;                      /* of a hardware trace; their sums have no event */

	struct sift_pass *pass;
	struct sift_span_plotter spans;
	SIFT_VEC(bool) is_drawn; /* by event */
	struct sift_functions functions;
	struct sift_call_watcher watcher;
	int watched; /* -1 once the watcher has failed */
};

/* Add it with a struct sift_timeline_builder, which is also its state. */
extern const struct sift_analysis sift_timeline_analysis;
