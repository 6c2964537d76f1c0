/* A whole delay, summed by who had the CPU. All zeros is empty; free `holders`. */
#pragma once

#include "offcpu/why/delay.h"

/* All before `ns` is its key. */
struct sift_holder {
	enum sift_why cause;          /* as in struct sift_delay_part */
	enum sift_evidence evidence;  /* likewise */
	const struct sift_task *task; /* NULL unless the cause is cpu */
	const char *quota;
	int32_t cpu, prio;
	uint64_t ns;
};

struct sift_contention {
	struct sift_keyed holders; /* they add up to the delay; longest first, and unknown last */
	uint64_t interrupt_ns;     /* that the CPU which it waited for spent in them */
	uint64_t throttled_ns;
	uint32_t migrations;
	int32_t idle_cpu; /* the other CPU that was idle for longest; -1 if none was */
	uint64_t idle_ns;
};

/* For the runnable part of @wait, which is one of @task. Returns 0 or -1. */
int sift_contention_find(struct sift_contention *contention, struct sift_history *history,
                         const struct sift_task *task, const struct sift_past_wait *wait);
