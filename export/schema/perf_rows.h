/* Fills perf's tables. */
#pragma once

#include "export/schema/call_rows.h"
#include "export/schema/threads.h"

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_perf_rows {
	struct sift_sink *const *sinks; /* by table id */
	const struct sift_header *header;
	const struct sift_tasks *tasks;
	struct sift_stack *stack; /* NULL if no symbols are wanted: their ids are then 0 */
	bool pairs_calls;         /* the samples of branches have the returns of their calls */

	bool marks_exec;
	struct sift_threads threads;
	struct sift_code_rows code;
	struct sift_call_rows calls;
	SIFT_VEC(bool) events_used;
	uint64_t switches;
};

/* Puts the rows that every database has, such as those with id 0. */
int sift_perf_rows_begin(struct sift_perf_rows *rows, struct sift_error *err);
int sift_perf_rows_add_sample(struct sift_perf_rows *rows, const struct sift_hit *hit,
                              struct sift_error *err);
int sift_perf_rows_add_switch(struct sift_perf_rows *rows, const struct sift_event *event,
                              struct sift_error *err);
int sift_perf_rows_finish(struct sift_perf_rows *rows, struct sift_error *err);
void sift_perf_rows_free(struct sift_perf_rows *rows);
