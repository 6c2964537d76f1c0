/*
 * Fills perf's `calls` by pairing the samples of calls with those of returns. Queries and viewers expect the
 * rows that perf gives, also for jumps into functions, for pauses of the trace and for returns without a
 * call.
 */
#pragma once

#include "decode/analyses/code.h"
#include "decode/analyses/threads.h"
#include "reader/base/keyed.h"

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_call_rows {
	struct sift_sink *sink;
	struct sift_code_rows *code;
	struct sift_threads *threads;

	struct sift_keyed stacks; /* by thread */
	uint64_t last_id;
};

/* These return 0 or -1. */

/* @hit is a branch from a hardware trace, and @comm_id that of its row in `samples`. */
int sift_call_rows_add(struct sift_call_rows *rows, const struct sift_hit *hit, uint32_t comm_id,
                       struct sift_error *err);
/* Puts the calls that never returned. */
int sift_call_rows_finish(struct sift_call_rows *rows, struct sift_error *err);
void sift_call_rows_free(struct sift_call_rows *rows);
