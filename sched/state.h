/* What the machine knows of each task and CPU. Only its own files include this. */
#pragma once

#include "sched/machine.h"

enum sift_task_doing {
	UNKNOWN,
	ASLEEP,
	RUNNABLE,
	MAYBE_RUNNABLE,
	RUNNING,
};

struct sift_task_state {
	enum sift_task_doing doing : 8;
	bool has_left;             /* a switch-out of it has been seen */
	bool has_own_records;      /* they end at its EXIT, unlike those of a whole CPU */
	struct sift_state leaving; /* from a sched_switch whose record is still to come */
	int32_t cpu; /* that it runs on or waits for; -1 if that is not sure, or switches come from records */
	uint64_t since;
	uint64_t moved_ns;             /* when it last moved between queues, other than as part of a wakeup */
	struct sift_readying readying; /* while it is runnable */
	struct sift_readying waking;   /* from a sched_waking whose sched_wakeup is still to come */
};

struct sift_cpu_state {
	struct sift_task *last_in; /* by a context-switch record */
	struct sift_task *task;    /* by sched_switch */
	int32_t tid;
	bool first_came_unseen; /* the first task to leave it cannot have been there from the start */
	uint64_t since;         /* 0 until its first switch */
	uint64_t gap_end;
	uint64_t heard_ns; /* of its first scheduler event */
	uint64_t last_heard_ns;
	uint64_t first_switch_ns; /* if the idle task left in that one */
	uint64_t handler_ns;      /* since when it is in the handler of a device or of its timer; else 0 */
};

static inline struct sift_task_state *state_of(const struct sift_sched *sched, const struct sift_task *task)
{
	return &sched->task_states.at[task->slot];
}

/* Sees that a task that was just looked up has a state. False when out of memory. */
static SIFT_INLINE bool track(struct sift_sched *sched, const struct sift_task *task)
{
	return task && sift_vec_extend(&sched->task_states, task->slot + (size_t)1);
}

/* Whether none of the CPU's records since @time are lost. */
static inline bool is_whole_since(const struct sift_sched *sched, const struct sift_cpu_state *cpu,
                                  uint64_t time)
{
	return time && time >= sift_max(cpu->gap_end, sched->blind_gap_end);
}

/* Whether the CPU's last switch is known, with none lost since. */
static inline bool is_followed(const struct sift_sched *sched, const struct sift_cpu_state *cpu)
{
	return is_whole_since(sched, cpu, cpu->since);
}

/* Among chosen tasks, another shows only when one of them hands it the CPU. */
static inline bool is_bystander(const struct sift_sched *sched, const struct sift_task *task)
{
	return !sched->by_records && !state_of(sched, task)->has_left &&
	       !(task->births && sched->follows_children);
}

static inline bool is_running_on(const struct sift_task_state *state, int32_t cpu)
{
	return state->doing == RUNNING && state->cpu == cpu;
}

/* In wakeups.c. Those that return a bool give false when out of memory. */

/* Takes a wakeup of step->task. */
bool sift_sched_take_wakeup(struct sift_sched *sched, const struct sift_bound *bound,
                            const struct sift_event *event, struct sift_payload payload,
                            struct sift_sched_step *step);
/* Whether a runnable task was woken for a CPU whose recording had yet to begin. It may have run and slept
 * there. */
bool sift_sched_was_woken_unwatched(const struct sift_sched *sched, const struct sift_task_state *state);
void sift_sched_take_handler(struct sift_sched *sched, const struct sift_bound *bound,
                             const struct sift_event *event);
/*
 * @task does something. If it is waiting for a CPU, its switch-in is missing. That is usual at either end of
 * a trace, where events are turned on and off one by one.
 */
bool sift_sched_catch_running(struct sift_sched *sched, const struct sift_event *event,
                              struct sift_task *task);
