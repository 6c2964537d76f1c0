/* Chooses the waits whose stories are to be told: the worst hangs and delays, or the wait at one moment. */
#pragma once

#include "offcpu/history.h"
#include "offcpu/longest.h"

struct sift_worst_options {
	size_t most;
	bool of_blocked;       /* rank by the time blocked, rather than by delay */
	struct sift_moment at; /* if it is given, the filter names one thread */
};

struct sift_worst {
	const struct sift_filter *filter;
	bool of_blocked;
	uint64_t at_ns;
	struct sift_longest longest, hangs;
	sift_wait_targets targets; /* the result, in order; the caller may take it over */
};

/* Its state is a struct sift_worst. It needs its options. */
extern const struct sift_analysis sift_worst_analysis;
