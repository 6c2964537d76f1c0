/* A wait runs from a switch-out to the task's next switch-in. Every source yields this same record. */
#pragma once

#include "decode/profile/paths.h"
#include "sched/machine.h"

enum sift_wait_kind {
	SIFT_WAIT_WHOLE,
	SIFT_WAIT_ACCUMULATED, /* a sum of short waits, with no time */
	/* These three lasted at least as long as the part of them that the trace covers. */
	SIFT_WAIT_OPEN_AT_START,
	SIFT_WAIT_OPEN_AT_END,
	SIFT_WAIT_OPEN_THROUGHOUT,
	SIFT_WAIT_ACROSS_GAP, /* records are missing, so the task may have run meanwhile */
	SIFT_WAIT_FIRST, /* a new task's delay: it follows no switch-out, so it is only of use to stories */
};

/* How much an open wait looks like a hang, from least to most. concern.h decides. */
enum sift_concern {
	SIFT_CONCERN_NONE,
	SIFT_CONCERN_LONG,
	SIFT_CONCERN_BLOCKED, /* the task ran, and then stopped at something other than a wait for work */
	SIFT_CONCERN_HALTED,  /* it was busy until then */
	SIFT_CONCERN_STUCK,   /* it waits for a lock or a CPU, or cannot be interrupted */
};

struct sift_wait_stack {
	const struct sift_path *path; /* NULL if unknown */
	bool cut_short;
	bool is_in_send; /* a waker's: it is a softirq that a task ran within its own sending of a packet */
};

struct sift_wait {
	enum sift_wait_kind kind;
	const struct sift_task *task;
	uint64_t start_ns, end_ns; /* an accumulated sum starts at 0 */
	struct sift_wait_stack stack;
	char state;   /* as in struct sift_departure; 0 if the switch-out was not seen */
	bool is_idle; /* it is open, and its task just has nothing to do */
	enum sift_concern concern : 8;
	int32_t cpu; /* that it came back on; -1 if unknown */
	int32_t prio;

	/* Where the blocked part ends and the runnable part begins. Its time is 0 if that is unknown. */
	struct sift_readying readying;
	struct sift_wait_stack waker_stack;
	int32_t queued_cpu; /* that it first waited for; -1 if unknown */
};

static inline bool sift_wait_is_counted(const struct sift_wait *wait)
{
	return wait->kind <= SIFT_WAIT_ACCUMULATED;
}

static inline bool sift_wait_is_open(const struct sift_wait *wait)
{
	return wait->kind >= SIFT_WAIT_OPEN_AT_START && wait->kind <= SIFT_WAIT_OPEN_THROUGHOUT;
}

static inline bool sift_wait_is_unended(const struct sift_wait *wait)
{
	return wait->kind == SIFT_WAIT_OPEN_AT_END || wait->kind == SIFT_WAIT_OPEN_THROUGHOUT;
}

/* Whether results show it, as a wait of at least its length. */
static inline bool sift_wait_is_bound(const struct sift_wait *wait)
{
	return sift_wait_is_open(wait) && !wait->is_idle;
}

/* Orders waits by their concern, and then by @ns. */
static inline uint64_t sift_wait_rank(const struct sift_wait *wait, uint64_t ns)
{
	return (uint64_t)wait->concern << 60 | sift_min(ns, (UINT64_C(1) << 60) - 1);
}

static inline uint64_t sift_wait_length(const struct sift_wait *wait)
{
	return wait->end_ns - wait->start_ns;
}

/* The two parts add up to the length. They mean something only if the readying is known. */
static inline uint64_t sift_wait_runnable_ns(const struct sift_wait *wait)
{
	return wait->end_ns - sift_min(sift_max(wait->readying.time, wait->start_ns), wait->end_ns);
}

static inline uint64_t sift_wait_blocked_ns(const struct sift_wait *wait)
{
	return sift_wait_length(wait) - sift_wait_runnable_ns(wait);
}
