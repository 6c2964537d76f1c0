/* Tells a hang from a task that has nothing to do. It only ranks open waits; doc/offcpu.md has the rules. */
#pragma once

#include "offcpu/wait.h"

/* A task's life in the trace, before an open wait. */
struct sift_wait_stats {
	uint64_t waits, longest_ns;
	uint64_t run_ns; /* 0 if unknown */
};

/* Sets the `concern` and `is_idle` of an open wait. With @is_chosen, the user asked for its task. */
void sift_wait_judge(struct sift_wait *wait, struct sift_wait_stats stats, bool is_chosen);
/* NULL for SIFT_CONCERN_NONE. */
const char *sift_concern_name(enum sift_concern concern);
/* Why a wait may be longer, or not one wait at all; NULL if it is just as long as it seems. */
const char *sift_doubt_name(enum sift_wait_kind kind);
