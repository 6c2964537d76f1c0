/* A stretch of a delay during which a CPU quota held a task back, or may have. */
#pragma once

#include "sched/passed_over.h"

enum sift_throttle_proof {
	SIFT_THROTTLE_POSSIBLE, /* it can be neither shown nor ruled out */
	SIFT_THROTTLE_INFERRED, /* from the quota's timer */
	SIFT_THROTTLE_REALTIME, /* by the limit on real-time tasks, inferred from the switches */
	SIFT_THROTTLE_RECORDED,
};

struct sift_throttle {
	struct sift_leg leg;       /* that it is part of */
	const char *cgroup;        /* the task's, at the time; NULL if unknown */
	const char *quota;         /* whose it was, if that was recorded; or else `cgroup` */
	uint64_t start_ns, end_ns; /* within the leg */
	enum sift_throttle_proof proof;
};

typedef SIFT_VEC(struct sift_throttle) sift_throttles;
