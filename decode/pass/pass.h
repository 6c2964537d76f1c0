/*
 * A pass is one reading of one recording. It owns the tasks, the symbols, the stacks, any restart and the
 * loop over the events, and feeds the analyses that were added to it.
 *
 *	struct sift_pass pass = { origin, err };
 *
 *	sift_pass_add(&pass, &sift_latency_analysis, &options);
 *	rc = sift_pass_run(&pass);
 *	if (!rc)
 *		show(sift_pass_state(&pass, &sift_latency_analysis));
 *	return sift_pass_close(&pass, rc);
 *
 * Calls that return an int give 0, or -1 with `err` set, unless they say otherwise.
 */
#pragma once

#include "decode/pass/analysis.h"
#include "decode/pass/listeners.h"
#include "decode/pass/origin.h"
#include "decode/pass/sampler.h"
#include "decode/pass/user_stacks.h"
#include "decode/profile/paths.h"

#define SIFT_MOST_ANALYSES 48
#define SIFT_TO_THE_END UINT64_MAX

struct sift_stage {
	const struct sift_analysis *analysis;
	const void *options;
	void *state;
	bool is_needed, is_started; /* one that is only used is not needed */
	struct sift_binder binder;
};

/* Those that take one kind of input, in the order in which they are fed. It ends with NULL. */
typedef struct sift_stage *sift_takers[SIFT_MOST_ANALYSES + 1];

/* The same for events, which are so many that a pointer less to follow counts. */
struct sift_event_taker {
	int (*take)(void *state, struct sift_pass *pass, const struct sift_event *event);
	void *state;
};

/* How a hardware trace is being decoded. */
struct sift_decoded_trace {
	const struct sift_pt_config *config;
	const struct sift_itrace *itrace;
	size_t recorded_events; /* those that it makes samples of follow them in the header */
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_pass {
	struct sift_origin *origin;
	struct sift_error *err;
	/* An analysis that the recording does not suit is left out, rather than failing the pass; */
	bool leaves_out;
	bool explains;      /* and warnings say why a table is empty, or has only a part */
	bool wants_symbols; /* in the columns that need them */
	bool ignores_trace; /* even if the origin decodes it */
	bool by_address; /* paths tell apart each place in a function, so that all their frames have the right
	                    lines */

	/* From the start on. */
	struct sift_recording *recording;
	const struct sift_header *header;
	const struct sift_filter *filter;
	struct sift_tasks tasks;
	struct sift_stack stack; /* with the resolver, after sift_pass_use_symbols() */
	struct sift_paths paths;
	struct sift_user_stacks user_stacks;
	const struct sift_decoded_trace *trace; /* NULL if none is */
	bool ended, is_reviewed;

	/* The engine's own. */
	struct sift_sampler sampler;
	struct sift_decoded_trace decoded;
	struct sift_location transient;
	struct sift_workers worker;
	struct sift_stage stages[SIFT_MOST_ANALYSES];
	size_t stage_count, event_takers;
	struct sift_event_taker of_events[SIFT_MOST_ANALYSES + 1];
	int (*loop)(struct sift_pass *pass, uint64_t steps); /* that of the first of those, if it has one */
	sift_takers of_records, of_samples, of_errors, of_items;
	SIFT_VEC(struct sift_sink *) sinks;
};

/* Before the start. An analysis's start() may still add another, which is then fed last. */

/* Adds what @analysis needs too. To give options to one of those, add it yourself. They must outlive the
 * pass. */
void sift_pass_add(struct sift_pass *pass, const struct sift_analysis *analysis, const void *options);
/* @sink gets the rows of its table, which must be one of an analysis that is added. */
int sift_pass_connect(struct sift_pass *pass, struct sift_sink *sink);

/* Reads the whole recording. */
int sift_pass_run(struct sift_pass *pass);
/* Or, for a caller that wants results bit by bit. Such a pass is never restarted. */
int sift_pass_start(struct sift_pass *pass);
/* Feeds so many more events and samples. Returns 1; 0 once the pass has ended; or -1. */
int sift_pass_advance(struct sift_pass *pass, uint64_t steps);
/* What @column is sure not to fall below in the rows still to come; 0 if nothing is known. It is not quick.
 */
uint64_t sift_pass_floor(const struct sift_pass *pass, const struct sift_column *column);

/* NULL if the analysis was left out. */
void *sift_pass_state(const struct sift_pass *pass, const struct sift_analysis *analysis);
/* After the end: puts the rows of @sink's table, which is not long. A @sink of NULL stands for a failure. */
int sift_pass_put(struct sift_pass *pass, struct sift_sink *sink);

/* Warns of what the results lack, unless it has done so before. */
void sift_pass_review(struct sift_pass *pass);
/* If @rc is 0, reviews the pass. Then frees all, and returns @rc. */
int sift_pass_close(struct sift_pass *pass, int rc);
/* Frees all without a word, as after a pass that only prepared for another. */
void sift_pass_free(struct sift_pass *pass);

/* For analyses. */

/* NULL if the rows of @table are not wanted. */
struct sift_sink *sift_pass_sink(const struct sift_pass *pass, const struct sift_table *table);

/*
 * Says that @task has left its CPU for the last time, so that it is retired if nothing can need its address
 * space any more. With @is_whole, its birth is in the recording, and no record since is missing.
 */
void sift_pass_retire(struct sift_pass *pass, struct sift_task *task, bool is_whole);

/* Call it from start(), for an @analysis whose state begins with its listeners. It may have been left out. */
void sift_pass_listen(struct sift_pass *pass, const struct sift_analysis *analysis, sift_take_item *take,
                      void *state);

/* For a channel. NULL if the pass may have no other thread. */
struct sift_workers *sift_pass_worker(struct sift_pass *pass);

/* Call it from start(). No binary is read until an address is looked up. */
int sift_pass_use_symbols(struct sift_pass *pass);

enum sift_lifetime {
	SIFT_LASTING,
	SIFT_TRANSIENT, /* until the next sample. That saves memory, as most addresses are seen only once. */
};

/* Call it from take_sample(): sets the hit's location. */
int sift_pass_locate(struct sift_pass *pass, enum sift_lifetime lifetime);
/*
 * Reads the sample that take_event() has been given, with any stacks that a hardware trace adds to it, and
 * with its deferred user stack if those were gathered.
 */
int sift_pass_read_hit(struct sift_pass *pass, struct sift_hit *hit);

/* Whether @task passes the filter now. If so, `tasks` will have it, even if it is called otherwise by the
 * end. */
static inline bool sift_pass_selects(struct sift_pass *pass, const struct sift_task *task)
{
	if (!sift_filter_task(pass->filter, task))
		return false;
	pass->tasks.all.at[task->index]->selected = true;
	return true;
}

/* How many samples have passed the filter, if any analysis takes them. */
static inline uint64_t sift_pass_samples(const struct sift_pass *pass)
{
	return pass->sampler.selected;
}

/* After the end: whether the recording has samples at all, recorded or made. */
static inline bool sift_pass_met_samples(const struct sift_pass *pass)
{
	return pass->header->health->samples || pass->sampler.hits;
}

#define sift_pass_warn(pass, ...) sift_origin_warn((pass)->origin, __VA_ARGS__)
/* Of filters that let no sample through, or no task. */
void sift_pass_warn_of_no_samples(struct sift_pass *pass);
void sift_pass_warn_of_no_tasks(struct sift_pass *pass);

/* Fails, saying what to record, unless the recording has all that @analysis and its needs require. */
int sift_analysis_require(const struct sift_analysis *analysis, const struct sift_header *header,
                          struct sift_error *err);
bool sift_analysis_has_table(const struct sift_analysis *analysis, const struct sift_table *table);
