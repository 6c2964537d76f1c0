/*
 * Each function's calls and time, from every branch of a trace. It goes by where execution is rather than by
 * pairs of calls and returns alone, so tail calls, longjmp, exceptions and signals leave no stale frames.
 */
#pragma once

#include "decode/filter.h"
#include "decode/pt/synth/history.h"

/* All the code of a binary that has no symbol counts as one function. */
struct sift_function {
	const struct sift_dso *dso;       /* NULL where nothing is mapped */
	const struct sift_symbol *symbol; /* NULL if unknown */
	uint32_t index;                   /* in order of first use */

	uint64_t calls;        /* that were seen, including tail calls */
	uint64_t instructions; /* its own */
	uint64_t total_ns;     /* on a stack, once however deep the recursion */
	uint64_t self_ns;      /* at the top of one, while tracing was on */
	uint64_t untraced_ns;  /* likewise while it was off */
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_functions {
	struct sift_resolver *resolver;
	const struct sift_filter *filter;

	SIFT_VEC(struct sift_function *) all;
	struct sift_map by_code, threads;
	struct sift_arena arena;
};

/* Follows a batch. @resumes says that some of the thread's trace before it is missing. Returns 0 or -1. */
int sift_functions_feed(struct sift_functions *functions, const struct sift_pt_item *batch, bool resumes,
                        struct sift_error *err);
/* Ends the calls that are still open. */
void sift_functions_finish(struct sift_functions *functions);
void sift_functions_free(struct sift_functions *functions);
