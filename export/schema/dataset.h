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
	bool wants_symbols; /* or else the columns that need them are 0 or null, and no binary is read */

	bool in_order, follows_waits, ended;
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

#define SIFT_TO_THE_END UINT64_MAX

int sift_dataset_begin(struct sift_dataset *dataset, struct sift_error *err);
/*
 * Puts the rows of so many more events and samples, and returns 1. At the end it puts
 * those that need the whole recording, and returns 0. Or -1.
 */
int sift_dataset_run(struct sift_dataset *dataset, uint64_t steps, struct sift_error *err);
/* A time or a sample id that no row still to come is below, in a column of the table @id; 0 if none is known.
 * It is not quick. */
uint64_t sift_dataset_horizon(const struct sift_dataset *dataset, size_t id, size_t column);
void sift_dataset_free(struct sift_dataset *dataset);

/* A recording that can be read from its start as often as is needed, and in several passes at once. */
struct sift_origin {
	const struct sift_schema *schema;
	bool threaded; /* a second thread may help */
	/* Gives a dataset that has been begun, or NULL. */
	struct sift_dataset *(*begin)(struct sift_origin *origin, struct sift_sink *const *sinks,
	                              bool wants_symbols, struct sift_error *err);
	void (*end)(struct sift_origin *origin, struct sift_dataset *dataset);
};
