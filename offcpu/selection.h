/* Which waits a question is about, and what had to be left out for want of knowing. */
#pragma once

#include "offcpu/wait.h"

struct sift_wait_selection {
	const struct sift_filter *filter;
	const char *states; /* letters; NULL for any */
	uint64_t least_ns;
	bool single; /* only single waits are wanted */

	uint64_t untimed_ns;   /* accumulated time that could not be judged */
	uint64_t stateless_ns; /* sleep of unknown kind that could not be */
};

/* Whether @wait is selected, by all but its task's ids and name. If so, clips it to the filter's window. */
bool sift_wait_select(struct sift_wait_selection *selection, struct sift_wait *wait);
