/* Why a delay lasted as long as it did: who had the CPU instead. All zeros is empty; free `holders`. */
#pragma once

#include "offcpu/history.h"

struct sift_holder {
	const struct sift_task *task; /* NULL for the idle task */
	int32_t cpu, prio;
	uint64_t ns;
};

struct sift_contention {
	/* Of the CPU that the task was waiting for at the time; longest first. */
	SIFT_VEC(struct sift_holder) holders;
	uint64_t unknown_ns;   /* what their times lack of the delay */
	uint64_t interrupt_ns; /* it is part of their times */
	int32_t first_cpu;     /* that it waited for; -1 if unknown */
	uint32_t migrations;
	int32_t idle_cpu; /* the other CPU that was idle for longest; -1 if none was */
	uint64_t idle_ns;
};

/* For the runnable part of @wait, which must be in @history. False when out of memory. */
bool sift_contention_find(struct sift_contention *contention, const struct sift_history *history,
                          const struct sift_wait *wait);
