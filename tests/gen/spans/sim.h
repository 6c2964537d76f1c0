/*
 * A seeded machine whose tasks make system calls, wait for locks, do I/O, run guests and are interrupted. It
 * writes their tracepoints, and tells of each span from its own state, never from the events.
 *
 * The trace begins and ends in the midst of things. Tasks fork, exec from a thread and exit, and their tids
 * are reused. Block requests merge, are handed back and complete in parts. No two events share a time.
 */
#pragma once

#include "tests/gen/recorder.h"

enum span_family {
	SPANS_OF_CALLS,
	SPANS_OF_INTERRUPTS,
	SPANS_OF_REQUESTS,
	SPANS_OF_LOCKS,
	SPANS_OF_EXITS,
	SPAN_FAMILIES,
};

#define ALL_SPANS ((1U << SPAN_FAMILIES) - 1)
#define NO_FIGURE INT64_MIN

struct true_span {
	enum span_family family;
	char name[32];
	/* By family: error; kind; op and error; kind and purpose. */
	const char *labels[2];
	/*
	 * By family: ret, runtime_ns, runnable_ns and blocked_ns; self_ns and wait_ns; bytes, queue_ns, depth
	 * and requeues; releaser_tid; vcpu.
	 */
	int64_t figures[4];
	uint32_t tid, pid, cpu;
	uint64_t start_ns, end_ns;
	bool is_hidden;  /* it began before the trace, or overlaps a gap that could hide one of its events */
	bool lacks_past; /* likewise of what came before it: its raise, its queueing or its first attempt */
	bool has_hidden_peers; /* among the requests that its depth counts */
};

struct span_sim_options {
	uint64_t seed;
	uint64_t samples;  /* stop soon after this many */
	unsigned families; /* a bit for each that is recorded */
	bool has_switches, has_stacks, is_amd;
	unsigned churn; /* one call in this many forks, execs or exits; default never */
	unsigned loss;  /* one step in this many starts a gap; default never */
	struct writer_options file;
	struct recorder_options recorder;
	/* Is given each span that ends within the trace. */
	void (*take)(void *context, const struct true_span *span);
	void *context;
};

void span_sim_run(const char *path, const struct span_sim_options *options);
