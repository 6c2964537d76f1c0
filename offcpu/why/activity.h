/*
 * What tasks did while on a CPU: their sampled stacks, and when they reclaimed memory. Where a recording has
 * no samples, the stacks of the clock's interrupts do instead.
 */
#pragma once

#include "decode/pass/pass.h"
#include "offcpu/why/clues.h"

/* What its listeners are given; see sift_pass_listen(). */
struct sift_activity_item {
	const struct sift_task *task;
	uint64_t start_ns, end_ns;    /* a sample stands for the time since the one before */
	const struct sift_path *path; /* of a sample; NULL for a stretch of reclaim, from its own events */
};

struct sift_activity;

/* Its state is a struct sift_activity. It suits only a recording that has any of that. */
extern const struct sift_analysis sift_activity_analysis;

/* These take NULL too. */
bool sift_activity_sees_reclaim(const struct sift_activity *activity);
bool sift_task_is_reclaiming(const struct sift_activity *activity, const struct sift_task *task);
/* Who sent the last signal that would stop the process of @task; NULL if none was seen. */
const struct sift_task *sift_stopper_of(const struct sift_activity *activity, const struct sift_task *task);
