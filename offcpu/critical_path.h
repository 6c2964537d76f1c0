/*
 * Why a wait lasted as long as it did. While a task is blocked, the time is that of whoever ends the wait;
 * and while that task is blocked in turn, of its own waker, and so on. All zeros is empty.
 */
#pragma once

#include "offcpu/history.h"

enum sift_doing {
	SIFT_DOING_UNKNOWN,
	SIFT_DOING_RUNNING,
	SIFT_DOING_RUNNABLE,
	SIFT_DOING_BLOCKED, /* until an interrupt */
	SIFT_DOING_LINK,    /* blocked until another task wakes it; the nodes below say what that one did */
};

struct sift_path_node {
	enum sift_doing doing;
	uint32_t depth;
	const struct sift_task *task;
	uint64_t start_ns, end_ns;
	const struct sift_wait *wait; /* that it is part of; NULL while running, or if unknown */
};

/* Each link is followed by the nodes that tile it. The segments, which are no links, tile the wait. */
typedef SIFT_VEC(struct sift_path_node) sift_critical_path;

/* @wait must be in @history. False when out of memory. */
bool sift_critical_path_trace(sift_critical_path *path, const struct sift_history *history,
                              const struct sift_wait *wait);

const char *sift_doing_name(enum sift_doing doing);
