/* One pass over a recording that fills any of the schema's tables. Ids are the same whichever are filled. */
#pragma once

#include "export/schema/perf_rows.h"

#include "offcpu/selection.h"
#include "offcpu/waits.h"
#include "sched/latency.h"

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_dataset {
	const struct sift_schema *schema;
	struct sift_sampler *sampler; /* at the start of its recording */
	struct sift_stack *stack;
	struct sift_sink *const *sinks; /* by table id; NULL for a table that is not wanted */

	struct sift_recording *recording;
	const struct sift_filter *filter;
	struct sift_sched sched;
	struct sift_latency latency;
	struct sift_waits waits;
	struct sift_wait_selection selection;
	struct sift_perf_rows perf;
	SIFT_VEC(bool) selected; /* by task */
	SIFT_VEC(struct sift_value) cells;
	struct sift_tree tree;
};

int sift_dataset_begin(struct sift_dataset *dataset, struct sift_error *err);
/* Puts the rows of the next event and returns 1; or those that need the whole recording, and returns 0; or
 * -1. */
int sift_dataset_step(struct sift_dataset *dataset, struct sift_error *err);
void sift_dataset_free(struct sift_dataset *dataset);
