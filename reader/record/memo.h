/*
 * A memo is what our recorder knows and the kernel does not write: when it recorded, who was waiting, and
 * some facts of the machine. It travels as a BPF_EVENT record of no known type, which perf passes over, with
 * the tag "perfsift". Its trailer has its time and its thread. doc/contributing/formats.md has the layout.
 */
#pragma once

#include "reader/record/event.h"

#define SIFT_MEMO_TAG "perfsift"
/* Zeros follow the tag, since newer releases of perf look for the trailer there, and not at the end. */
#define SIFT_MEMO_ZEROS 48
/* Where a record has `moment_ns`. */
#define SIFT_MEMO_MOMENT_AT (24 + SIFT_MEMO_ZEROS)
#define SIFT_MEMO_NAME_SIZE 64
#define SIFT_MEMO_COMM_SIZE 16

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

	/* These are about the machine, and have no thread. */
	SIFT_MEMO_DEVICE,  /* the block device `dev` is called `name` */
	SIFT_MEMO_COMMAND, /* the recorder started the process `pid` */
	SIFT_MEMO_STEAL, /* `pairs` has CPUs, and the nanoseconds stolen from each between boot and the moment
	                  */
	/* From the moment on, every change in throttling has its memo; or, without SIFT_MEMO_ON, no longer.
	 */
	SIFT_MEMO_THROTTLE_WATCH,
	/*
	 * At the moment, a CPU quota began to keep `cgroup` off `cpu`; or, without SIFT_MEMO_ON, ceased to.
	 * If the first is an end, the throttling began before the watch. Cgroups below it get memos too,
	 * unless they lack the cpu controller. So a task is throttled if its cgroup or an ancestor is, and
	 * the quota is the topmost one's.
	 */
	SIFT_MEMO_THROTTLE,

	/* These are in the flight recorder's dumps. */
	SIFT_MEMO_RINGS, /* `pairs` has CPUs, and the time from which the file has all the records of each */
	/*
	 * The thread `comm` met the condition `name`, by a stall of `longest_ns` from the moment. `number`
	 * other stalls have had no dump of their own since the last one.
	 */
	SIFT_MEMO_TRIGGER,
	SIFT_MEMO_KINDS
};

enum {
	SIFT_MEMO_OF_MACHINE = 1, /* STARTED: the target is whole CPUs */
	SIFT_MEMO_FOLLOWED = 2,   /* ASLEEP: all of its switches are recorded */
	SIFT_MEMO_FINAL = 4,      /* WAITING and TRIGGER: the wait outlasted the recording */
	SIFT_MEMO_ON = 8,         /* THROTTLE_WATCH and THROTTLE */
	SIFT_MEMO_IN_CALL = 16,   /* TRIGGER: the stall is a system call, and may hold many waits */
};

/* A kind leaves zero what it has no use for. */
struct sift_memo {
	enum sift_memo_kind kind;
	uint32_t flags;
	uint64_t moment_ns;
	char state;
	uint64_t cgroup;
	union {
		uint64_t number; /* WAITING: of the thread's earlier waits */
		uint64_t dev;    /* as the kernel and its tracepoints have it: major << 20 | minor */
		uint64_t pid, cpu;
	};
	uint64_t longest_ns; /* WAITING: of those waits */
	uint64_t sp, pc;     /* in user space, if the call chain does not reach there */
	struct sift_words callchain;
	/* ASLEEP: an offset from `sp` and the word there, for each that is an address of code or stack. */
	struct sift_words pairs;
	struct sift_text name, comm;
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

static inline bool sift_memo_is_about_machine(const struct sift_memo *memo)
{
	return memo->kind >= SIFT_MEMO_DEVICE;
}

static inline bool sift_memo_has_name(const struct sift_memo *memo)
{
	return memo->kind == SIFT_MEMO_DEVICE || memo->kind == SIFT_MEMO_TRIGGER;
}
