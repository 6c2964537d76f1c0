/* Running totals of each task's time off a CPU. Two readings tell how the time between them was spent. */
#pragma once

#include "sched/machine.h"

struct sift_task_clock {
	uint64_t off_ns;
	uint64_t runnable_ns, blocked_ns; /* of the waits whose wakeup is known */
	uint64_t doubts;                  /* how often one of its switches was missing */

	uint64_t woken_ns;             /* when its last sleep ended; 0 if unknown */
	const struct sift_task *waker; /* NULL unless a task did that */
	uint64_t left_ns;              /* 0 while it is on a CPU */
};

struct sift_task_clocks {
	SIFT_VEC(struct sift_task_clock) by_task;
};

/* Its state is a struct sift_task_clocks. It suits only a recording with switches, and waits to be watched.
 */
extern const struct sift_analysis sift_task_clocks_analysis;

/* For the start of an analysis that uses it. NULL if it was left out. */
struct sift_task_clocks *sift_task_clocks_watch(struct sift_pass *pass);

/* For the @task of the pass's latest sample, which is on a CPU, whatever the switches have said. */
static inline const struct sift_task_clock *sift_task_clock_read(struct sift_task_clocks *clocks,
                                                                 const struct sift_pass *pass,
                                                                 const struct sift_task *task)
{
	static const struct sift_task_clock never_left;
	struct sift_task_clock *clock;

	task = sift_tasks_as_traced(&pass->tasks, task, &pass->recording->event);
	if (task->index >= clocks->by_task.len)
		return &never_left;
	clock = &clocks->by_task.at[task->index];
	if (clock->left_ns)
		clock->doubts++;
	clock->left_ns = 0;
	return clock;
}
