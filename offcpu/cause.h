/* The root causes in which all time ends. doc/why.md describes them. */
#pragma once

#include "offcpu/wait.h"

enum sift_why {
	SIFT_WHY_NONE,
	SIFT_WHY_RUNNING,
	SIFT_WHY_IRQ,
	SIFT_WHY_CPU,
	SIFT_WHY_WAKEUP,
	SIFT_WHY_THROTTLED,
	SIFT_WHY_DISK,
	SIFT_WHY_MEMORY,
	SIFT_WHY_NETWORK,
	SIFT_WHY_TIMER,
	SIFT_WHY_DEVICE,
	SIFT_WHY_STOPPED,
	SIFT_WHY_UNKNOWN,
	SIFT_WHYS,
};

/* In that order, from the first after none. */
#define SIFT_WHY_NAMES "running irq cpu wakeup throttled disk memory network timer device stopped unknown"

/* NULL for SIFT_WHY_NONE. */
static inline const char *sift_why_name(enum sift_why cause)
{
	static const char *const names[SIFT_WHYS] = { NULL,        "running", "irq",    "cpu",     "wakeup",
		                                      "throttled", "disk",    "memory", "network", "timer",
		                                      "device",    "stopped", "unknown" };

	return names[cause];
}

/* How an analysis of waits learns their causes, which another pass has found. */
struct sift_cause_source {
	/* Adds to @ns, which has a place for each cause, how @task spent that time. Returns 0 or -1. */
	int (*split)(struct sift_cause_source *source, const struct sift_task *task, uint64_t start_ns,
	             uint64_t end_ns, uint64_t *ns);
};
