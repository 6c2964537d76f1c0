/*
 * All that happened during a few chosen stretches of a trace: every task's waits, and what each CPU ran. It
 * is filled in a second pass, once the stretches are known, so memory follows their length and not the
 * trace's.
 */
#pragma once

#include "offcpu/waits.h"

/* Every list of these is in time order, and they do not overlap. */
struct sift_stretch {
	uint64_t start_ns, end_ns;
	const struct sift_task *task; /* that held a CPU; NULL if it was idle */
	int32_t prio;
};

typedef SIFT_VEC(struct sift_stretch) sift_stretches;

struct sift_cpu_history {
	sift_stretches holders, interrupts;
};

struct sift_migration {
	uint64_t time;
	int32_t to_cpu;
};

struct sift_task_history {
	SIFT_VEC(struct sift_wait) waits;
	SIFT_VEC(struct sift_migration) migrations;
	bool has_switched;
};

/* What finds a wait again in another pass. */
struct sift_wait_target {
	int32_t tid;
	uint64_t start_ns, runnable_ns, end_ns;
	bool is_whole; /* or else only its delay is wanted */
};

typedef SIFT_VEC(struct sift_wait_target) sift_wait_targets;

struct sift_history {
	struct sift_waits *waits;

	struct sift_windows {
		sift_stretches all;
		size_t begun;
	} for_tasks, for_cpus;     /* the times in which what they did is wanted */
	sift_stretches delay_ends; /* a delay needs no wait but its own, which ends at one of these */
	sift_stretches gaps;
	SIFT_VEC(struct sift_task_history) tasks;
	SIFT_VEC(struct sift_cpu_history) cpus;

	bool has_interrupts;
};

/*
 * Its state is a struct sift_history, and its options the sift_wait_targets that are wanted, in any order.
 * Its waits have stacks if the pass wants symbols.
 */
extern const struct sift_analysis sift_history_analysis;

/* Empty for a task of which nothing is known. */
const struct sift_task_history *sift_history_of(const struct sift_history *history,
                                                const struct sift_task *task);
/* The wait of a thread that ended at @end_ns, if it was wanted; else NULL. */
const struct sift_wait *sift_history_find(const struct sift_history *history, int32_t tid, uint64_t end_ns);
/* The index of the first that ends after @time. */
size_t sift_waits_after(const struct sift_task_history *known, uint64_t time);
size_t sift_stretches_after(const sift_stretches *stretches, uint64_t time);
