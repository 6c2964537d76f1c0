/*
 * Time on a CPU, which with the waits makes up wall-clock time. What samples tell of it is summed in the
 * pass's stack store, in nanoseconds.
 */
#pragma once

#include "decode/pass/pass.h"
#include "decode/profile/profile.h"

struct sift_stackless_time {
	const struct sift_task *task;
	const char *comm, *cgroup;
	struct sift_weight weight;
};

struct sift_thread_time {
	uint64_t run_ns, count; /* these turn counts of cycles, or the like, into time */
	size_t stackless;       /* its latest entry there, from 1 */
};

struct sift_on_cpu {
	const char *event; /* the option: whose samples tell the time; or NULL */

	const struct sift_attr *clock;                  /* if NULL, the time comes from slices */
	SIFT_VEC(struct sift_stackless_time) stackless; /* the time that no sample tells of */
	SIFT_VEC(struct sift_thread_time) threads;      /* by task index */
	bool has_run_times;
	sift_listeners listeners; /* are given each sample or stackless time, as a struct sift_spent */
};

/* After the end: the time that @count events stand for in @thread. */
static inline uint64_t sift_thread_time_of(const struct sift_thread_time *thread, uint64_t count)
{
	return (long double)thread->run_ns * count / sift_max(thread->count, 1);
}

/* Add it with a struct sift_on_cpu, which is also its state. */
extern const struct sift_analysis sift_on_cpu_analysis;
