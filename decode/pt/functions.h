/*
 * Each function's calls and time, from every branch of a trace. It goes by where execution is rather than by
 * pairs of calls and returns alone, so tail calls, longjmp, exceptions and signals leave no stale frames.
 */
#pragma once

#include "decode/profile/paths.h"
#include "decode/pt/thread_stack.h"
#include "decode/tasks/filter.h"
#include "reader/base/keyed.h"

/* All the code of a binary that has no symbol counts as one function. */
struct sift_function {
	uint64_t key;
	const struct sift_dso *dso;       /* NULL where nothing is mapped */
	const struct sift_symbol *symbol; /* NULL if unknown */
	uint32_t index;                   /* in order of first use, from 1 */

	uint64_t calls;        /* that were seen, including tail calls */
	uint64_t instructions; /* its own */
	uint64_t total_ns;     /* on a stack, once however deep the recursion */
	uint64_t self_ns;      /* at the top of one, while tracing was on */
	uint64_t untraced_ns;  /* likewise while it was off */
};

/* One stay of a function on a thread's stack. It is told of when it ends, so after its callees. */
struct sift_call {
	const struct sift_task *task;
	const struct sift_path *path;
	uint64_t start_ns, end_ns; /* whatever the filter; 0 if the trace has no time */
	uint64_t instructions;     /* its own, as far as the filter selects them */
	int32_t cpu;               /* where it ended */
	uint32_t depth;            /* how many calls are open below it */
	bool open;                 /* its start or its end is not in the trace */
	bool too_deep;             /* so the path is that of a caller */
};

struct sift_call_watcher {
	void (*take)(struct sift_call_watcher *watcher, const struct sift_call *call);
	struct sift_paths *paths;
	uint32_t max_depth;
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_functions {
	struct sift_resolver *resolver;
	const struct sift_filter *filter;
	struct sift_call_watcher *watcher; /* NULL if only sums are wanted */

	struct sift_keyed sums; /* of struct sift_function */
	struct sift_keyed threads;
};

/* Follows a batch. @resumes says that some of the thread's trace before it is missing. Returns 0 or -1. */
int sift_functions_feed(struct sift_functions *functions, const struct sift_pt_item *batch, bool resumes,
                        struct sift_error *err);
/* Ends the calls that are still open. */
void sift_functions_finish(struct sift_functions *functions);
void sift_functions_free(struct sift_functions *functions);
