/*
 * The one verdict on which delays were throttled: from the recorder's memos where it made any, and otherwise
 * from the quotas' timers. doc/why.md has the rules.
 */
#pragma once

#include "sched/quota_timers.h"

struct sift_throttling {
	/* Both at the end. If it cannot tell, the recording has no memos, and its timers have no names. */
	bool can_tell;
	sift_throttles all; /* by task, and then in time order */

	struct sift_binder binder;
	struct sift_quota_timers timers;
	struct sift_map functions; /* of timers, by address */
	struct sift_keyed peers;   /* when a group last held a CPU */
	SIFT_VEC(struct sift_throttled_cpu) cpus;
	uint64_t watched_ns; /* since when there are memos; else 0 */
	sift_throttles found;
};

/* Its state is a struct sift_throttling. It suits only a recording of timers' expiries. */
extern const struct sift_analysis sift_throttling_analysis;

/* The first of @task that ends after @time; NULL if there is none. */
const struct sift_throttle *sift_throttle_after(const struct sift_throttling *throttling,
                                                const struct sift_task *task, uint64_t time);
