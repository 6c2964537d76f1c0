/*
 * Writes a recording's memos (reader/record/memo.h): when it started and stopped and, if it is one of waits,
 * who was asleep at either end. The calls come in this order. Those that give an int give 0, or -1 with the
 * session's error set.
 */
#pragma once

#include "tools/record/memos/clock.h"
#include "tools/record/memos/sleeper.h"

struct sift_recorder;

/* All zeros writes none. */
struct sift_memos {
	bool has_clock, are_on;
	bool has_switches;  /* every switch of the target's threads is recorded */
	bool has_waits;     /* that, or the BPF program times them */
	uint64_t marked_ns; /* when the last mark was written, on CLOCK_MONOTONIC; 0 before the first */
	uint64_t started_ns, stopped_ns; /* on the recording's clock */
	struct sift_trace_clock clock;
	struct sift_sleeper sleeper;
};

/* Once the counters are open. */
void sift_memos_prepare(struct sift_recorder *r);
/* Just before the run starts. */
void sift_memos_launch(struct sift_recorder *r);
/* Just after that, and then before each draining. */
void sift_memos_keep_up(struct sift_recorder *r);
/* Notes who is asleep: once the run is over, and where a later file begins or a dump ends. */
void sift_memos_look(struct sift_recorder *r);
/* Just before the events are disabled. It writes nothing. */
void sift_memos_stop(struct sift_memos *memos);
/* Writes the last mark. Fails if any memo could not be written for lack of memory. */
int sift_memos_finish(struct sift_recorder *r);
void sift_memos_free(struct sift_memos *memos);

/* Writes one of the thread @tid, or with -1 of none. */
void sift_memos_put(struct sift_recorder *r, const struct sift_memo *memo, int32_t pid, int32_t tid,
                    uint64_t time);
/* For a file that begins or ends at @time, while the recording goes on. */
void sift_memos_put_mark(struct sift_recorder *r, enum sift_memo_kind kind, uint64_t time);
