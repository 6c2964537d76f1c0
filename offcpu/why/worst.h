/* Chooses the waits whose stories are to be told: the worst hangs and delays, or the wait at one moment. */
#pragma once

#include "offcpu/longest.h"
#include "offcpu/why/history.h"

struct sift_worst_options {
	size_t most;
	bool of_blocked;       /* rank by the time blocked, rather than by delay */
	struct sift_moment at; /* if it is given, the filter names one thread */
};

struct sift_wait_target {
	const struct sift_task *task;
	uint64_t end_ns;
	bool is_whole; /* or else only its delay is wanted */
};

struct sift_worst {
	const struct sift_filter *filter;
	bool of_blocked;
	uint64_t at_ns;
	struct sift_longest longest, hangs;
	SIFT_VEC(struct sift_wait_target) targets; /* the result, in order */
};

/* Its state is a struct sift_worst. It needs its options. */
extern const struct sift_analysis sift_worst_analysis;
