/*
 * The kernel has no tracepoint for throttling. What shows of it is a runnable task that is passed over: its
 * CPU goes idle, or stays with tasks that should have given way. This finds such signs.
 */
#pragma once

#include "sched/machine.h"

/* Priorities below this are real-time ones. */
#define SIFT_FIRST_FAIR_PRIO 100

/* A task keeps its CPU from an equal one for about a scheduling period. */
#define SIFT_EQUAL_NS (20 * SIFT_MS)

/* From the weakest to the strongest. */
enum sift_sign {
	SIFT_SIGN_NONE,
	SIFT_SIGN_EQUAL,    /* a task of its own priority kept the CPU for longer than a time slice */
	SIFT_SIGN_WEAKER,   /* a weaker task did, or the CPU stayed idle */
	SIFT_SIGN_IDLED,    /* the CPU went idle while the task was on its queue */
	SIFT_SIGN_REALTIME, /* a real-time task was made to give way to an ordinary one */
};

/* The part of a delay during which a task waited for one CPU. */
struct sift_leg {
	const struct sift_task *task;
	uint64_t start_ns, end_ns;
	uint64_t idled_ns; /* when the CPU last went idle */
	int32_t cpu;
	enum sift_sign sign : 8;
	bool follows_preemption;
	bool was_busy;         /* its CPU, from its start to its end */
	bool is_behind_weaker; /* a weaker task had the CPU for most of it, however short that was */
	bool is_open;          /* the trace ends in it */
};

struct sift_signs;

/* Its state is a struct sift_signs. It does nothing until it is asked to. */
extern const struct sift_analysis sift_signs_analysis;

/* For the start of an analysis that needs it. @take, unless it is NULL, is given each leg as it ends. */
struct sift_signs *sift_signs_watch(struct sift_pass *pass, sift_take_item *take, void *state);

/* Which of a group's delays may be throttling, going by how it was passed over anywhere in the trace. */
enum sift_suspicion {
	SIFT_SUSPECT_NOTHING,
	SIFT_SUSPECT_LONG_STAYS, /* only where another task has the CPU for SIFT_EQUAL_NS */
	SIFT_SUSPECT_ALL,
};

enum sift_suspicion sift_signs_suspect(const struct sift_signs *signs, const struct sift_task *task,
                                       const char *cgroup);

/* Stands for the tasks that would share a quota: a cgroup, or else a process. */
const void *sift_quota_group(const struct sift_task *task, const char *cgroup);
/* Whether @cgroup is @ancestor, or lies below it. Neither may be NULL. */
bool sift_cgroup_is_within(const char *cgroup, const char *ancestor);
/* Whether a quota that held back @task would have held back @other too. Either cgroup may be NULL. */
bool sift_shares_quota(const struct sift_task *task, const char *cgroup, const struct sift_task *other,
                       const char *other_cgroup);

static inline bool sift_prio_is_realtime(int32_t prio)
{
	return prio != SIFT_NO_PRIO && prio < SIFT_FIRST_FAIR_PRIO;
}
