/*
 * An analysis is what a pass feeds: it declares what it needs and which tables it fills, and is called with
 * what it asks for. doc/contributing/new-analysis.md builds one. Any member may be left out.
 */
#pragma once

#include "decode/pass/columns.h"
#include "decode/symbols/hits.h"

struct sift_pass;

/* clang-format off */
#define SIFT_NEEDS(...) .needs = (const struct sift_analysis *const[]){ __VA_ARGS__, NULL }
#define SIFT_USES(...) .uses = (const struct sift_analysis *const[]){ __VA_ARGS__, NULL }
#define SIFT_TABLES(...) .tables = (const struct sift_table *const[]){ __VA_ARGS__, NULL }
#define SIFT_TRACEPOINTS(...) .tracepoints = (const struct sift_binding[]){ __VA_ARGS__, { 0 } }
/* clang-format on */

/* Each function is given the analysis's state. Those that return an int give 0, or -1 with pass->err set. */
struct sift_analysis {
	/* Of its state, which starts as zeros. With 0, its state is the options that it was added with. */
	size_t size;
	const struct sift_analysis *const *needs; /* fed before it; each runs once, however many need it */
	const struct sift_analysis *const
		*uses; /* likewise, but each is left out if the recording does not suit it */
	const struct sift_table *const *tables;
	const struct sift_binding
		*tracepoints; /* for take_tracepoint(); the recording must have one of them */
	/* Nothing but rows leaves it before finish(), so a pass that has no sinks may be started again. That
	 * saves a scan of most files. */
	bool is_restartable;
	/* Its tables cost much, or would change the ids in others. Each has a pass of its own, and `export`
	 * writes it only if it is named. */
	bool runs_alone;
	bool needs_branches; /* among the items that take_trace_item() is given */

	/* Fails, saying what to record, unless the recording has what it needs. */
	int (*require)(const struct sift_header *header, struct sift_error *err);
	/* @options is NULL for the defaults. */
	int (*start)(void *state, struct sift_pass *pass, const void *options);

	/* Every record and gap in time order, whatever the filter, after the tasks have had it. */
	int (*take_event)(void *state, struct sift_pass *pass, const struct sift_event *event);
	int (*loop)(struct sift_pass *pass, uint64_t steps); /* see loop.h */
	/* Those of them that are not samples. */
	int (*take_record)(void *state, struct sift_pass *pass, const struct sift_event *event);
	/* The samples that pass the filter, recorded or made of a hardware trace. */
	int (*take_sample)(void *state, struct sift_pass *pass, const struct sift_hit *hit);
	/* Those of them that are among its `tracepoints`. */
	int (*take_tracepoint)(void *state, struct sift_pass *pass, const struct sift_hit *hit,
	                       const struct sift_bound *bound);
	/* Where a hardware trace breaks off, whatever the filter. */
	int (*take_trace_error)(void *state, struct sift_pass *pass, const struct sift_hit *hit);
	/*
	 * What the decoder of a hardware trace finds, whatever the filter; the trace then makes no samples.
	 * @resumes says that some of the thread's trace before it is missing.
	 */
	int (*take_trace_item)(void *state, struct sift_pass *pass, const struct sift_pt_item *item,
	                       bool resumes);
	/* The earliest start of anything that it holds open, for columns with SIFT_FLOOR_START. */
	uint64_t (*open_since)(const void *state);

	/* After the last event, and after those that it needs have finished. */
	int (*finish)(void *state, struct sift_pass *pass);
	/* Then: puts the rows of one of its tables that is not long. Rows that come earlier go to
	 * sift_pass_sink(). */
	int (*put)(void *state, struct sift_pass *pass, struct sift_sink *sink);
	/* Warns of what the results lack, once they are out. The pass may have been stopped early. */
	void (*review)(const void *state, struct sift_pass *pass);
	void (*free)(void *state);
};
