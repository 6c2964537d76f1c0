/*
 * A memo is what our recorder knows and the kernel does not write: when it recorded, and who was waiting. It
 * travels as a BPF_EVENT record of no known type, which perf passes over, with the tag "perfsift". Its
 * trailer has its time and its thread. doc/contributing/formats.md has the layout.
 */
#pragma once

#include "reader/record/event.h"

#define SIFT_MEMO_TAG "perfsift"
/* Zeros follow the tag, since newer releases of perf look for the trailer there, and not at the end. */
#define SIFT_MEMO_ZEROS 48
/* Where a record has `moment_ns`. */
#define SIFT_MEMO_MOMENT_AT (24 + SIFT_MEMO_ZEROS)

enum sift_memo_kind {
	SIFT_MEMO_NONE,

	SIFT_MEMO_STARTED, /* from the moment on, all events were being recorded */
	SIFT_MEMO_ALIVE,   /* they still were at the moment */
	SIFT_MEMO_STOPPED, /* and until this one */

	SIFT_MEMO_ASLEEP, /* the thread was found asleep, by a look that began at the moment */

	/* These come with offcpu-time samples. */
	SIFT_MEMO_WAITING, /* the thread has been in one wait since the moment; if that is 0, all along */
	SIFT_MEMO_RESUMED, /* it got a CPU for the first time in the recording */
	SIFT_MEMO_SUM,     /* a sum of its waits began, whose sample will have the time RESERVED + `number` */
	SIFT_MEMO_TOTALS,  /* `pairs` has the number of each sum that grew, and its nanoseconds so far */
	SIFT_MEMO_KINDS
};

enum {
	SIFT_MEMO_OF_MACHINE = 1, /* STARTED: the target is whole CPUs */
	SIFT_MEMO_FOLLOWED = 2,   /* ASLEEP: all of its switches are recorded */
	SIFT_MEMO_FINAL = 4,      /* WAITING: the wait outlasted the recording */
};

/* A kind leaves zero what it has no use for. */
struct sift_memo {
	enum sift_memo_kind kind;
	uint32_t flags;
	uint64_t moment_ns;
	char state;
	uint64_t cgroup;
	uint64_t number, longest_ns; /* WAITING: of the thread's earlier waits */
	uint64_t sp, pc;             /* in user space, if the call chain does not reach there */
	struct sift_words callchain;
	/* ASLEEP: an offset from `sp` and the word there, for each that is an address of code or stack. */
	struct sift_words pairs;
};

/* False for any other record, and for a memo that is damaged or newer than this program. */
bool sift_memo_parse(struct sift_memo *memo, struct sift_cursor body);

static inline bool sift_memo_read(struct sift_memo *memo, const struct sift_event *event)
{
	return event->frame.type == SIFT_RECORD_BPF_EVENT && event->timed &&
	       sift_memo_parse(memo, event->body);
}

static inline bool sift_memo_is_mark(const struct sift_memo *memo)
{
	return memo->kind <= SIFT_MEMO_STOPPED;
}
