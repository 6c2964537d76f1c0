/*
 * All that explains a stall, kept from one pass so that any window can be looked up afterwards: each task's
 * waits with their verdicts, and what each CPU did. What does not fit in a little memory waits in a temporary
 * file.
 */
#pragma once

#include "offcpu/waits.h"
#include "offcpu/why/sleeps.h"
#include "sched/throttling.h"

/* These are the records of its logs. */

#define SIFT_NO_CPU UINT16_MAX

struct sift_past_wait {
	uint64_t end_ns, start_ns;
	uint64_t woken_ns; /* 0 if unknown */
	uint32_t sleep;    /* its index */
	uint32_t waker;    /* its index plus 1; or 0 */
	uint32_t relay_ns;
	uint16_t cpu, queued_cpu;
};

/* It began as the one before it ended. */
struct sift_past_stay {
	uint64_t end_ns;
	uint32_t holder; /* its index plus SIFT_FIRST_HOLDER */
	int32_t prio;
};

enum {
	SIFT_HOLDER_UNKNOWN,
	SIFT_HOLDER_IDLE,
	SIFT_FIRST_HOLDER
};

/* An interrupt with those within it, or a time of reclaim. */
struct sift_past_span {
	uint64_t end_ns, start_ns;
	const char *name; /* may be NULL */
};

struct sift_past_sample {
	uint64_t time;
	const struct sift_path *path;
};

/* A migration, with the CPU that it led to; or a reading of stolen time. */
struct sift_past_mark {
	uint64_t time, value;
};

struct sift_membership {
	uint64_t since_ns;
	const char *cgroup;
};

struct sift_task_history {
	struct sift_log waits, migrations;
	struct sift_task_extras {
		struct sift_log samples, reclaims;
	} * extras; /* NULL if it has none */
	SIFT_VEC(struct sift_membership) cgroups;
	uint64_t ended_ns; /* when it left a CPU for good; or 0 */
	int32_t first_cpu; /* plus 1; 0 if it was never seen to hold one */
};

struct sift_cpu_history {
	struct sift_log stays, interrupts, steal;
	struct sift_past_stay first; /* that was open at the start, in place of the log's first */
};

struct sift_history {
	struct sift_pass *pass;
	struct sift_waits *waits;
	struct sift_log_store store;
	struct sift_sleeps sleeps;
	const struct sift_spans *interrupts;      /* NULL if they were not recorded */
	const struct sift_throttling *throttling; /* likewise */
	const struct sift_signs *signs;

	SIFT_VEC(struct sift_task_history) tasks;
	SIFT_VEC(struct sift_cpu_history) cpus;
	struct sift_log gaps;                     /* of spans */
	uint64_t first_ns, last_ns;               /* of the trace, at the end */
	SIFT_VEC(const struct sift_task *) by_id; /* likewise: by tid, and then oldest first */
};

/* Its state is a struct sift_history, to be read after the pass. A failure to read sticks in its store. */
extern const struct sift_analysis sift_history_analysis;

/* There is one for every task of the pass. */
static inline const struct sift_task_history *sift_history_of(const struct sift_history *history,
                                                              const struct sift_task *task)
{
	return &history->tasks.at[task->index];
}

/* Empty for a CPU that is unknown, or was never seen. */
static inline const struct sift_cpu_history *sift_history_cpu(const struct sift_history *history, int32_t cpu)
{
	static const struct sift_cpu_history unseen;

	return (size_t)cpu < history->cpus.len ? &history->cpus.at[cpu] : &unseen;
}

static inline struct sift_past_wait sift_history_wait(struct sift_history *history,
                                                      const struct sift_task *task, size_t index)
{
	return sift_log_at(&history->store, &sift_history_of(history, task)->waits, struct sift_past_wait,
	                   index);
}

/* The index of the task's first wait that ends after @time. */
static inline size_t sift_history_after(struct sift_history *history, const struct sift_task *task,
                                        uint64_t time)
{
	return sift_log_after(&history->store, &sift_history_of(history, task)->waits, struct sift_past_wait,
	                      time);
}

static inline const struct sift_sleep *sift_sleep_of(const struct sift_history *history,
                                                     const struct sift_past_wait *wait)
{
	return history->sleeps.known.all.at[wait->sleep];
}

static inline struct sift_task *sift_waker_of(const struct sift_history *history,
                                              const struct sift_past_wait *wait)
{
	return wait->waker ? history->pass->tasks.all.at[wait->waker - 1] : NULL;
}

/* The task whose time a sleep is; NULL if it has a cause of its own. */
static inline const struct sift_task *sift_linked_to(const struct sift_history *history,
                                                     const struct sift_past_wait *wait)
{
	const struct sift_verdict_of_sleep *verdict = &sift_sleep_of(history, wait)->verdict;

	if (verdict->cause)
		return NULL;
	return verdict->task ? verdict->task : sift_waker_of(history, wait);
}

static inline int32_t sift_past_cpu(uint16_t cpu)
{
	return cpu == SIFT_NO_CPU ? -1 : cpu;
}

/* The wait as it was given to the history, but for whether its stacks were cut short. */
struct sift_wait sift_history_recall(const struct sift_history *history, const struct sift_task *task,
                                     const struct sift_past_wait *wait);
/* NULL if unknown. */
const char *sift_history_cgroup(const struct sift_history *history, const struct sift_task *task,
                                uint64_t time);
/* The task that had @tid at @time, or else the next or the last that did; NULL if none ever did. */
const struct sift_task *sift_history_task(const struct sift_history *history, int64_t tid, uint64_t time);

/* Gives @visit each wait of each task, in about the order of time, until it returns false. So does this then.
 */
typedef bool sift_wait_visitor(void *context, const struct sift_task *task, size_t index,
                               const struct sift_past_wait *wait);
bool sift_history_each_wait(struct sift_history *history, sift_wait_visitor *visit, void *context);
