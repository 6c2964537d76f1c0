/*
 * Infers throttling from stock events. Each quota has a timer that refills it, and a throttled task returns
 * just after that expires. No event says whose a timer is, so that is learnt from the whole trace before any
 * delay is judged. All zeros is empty, and calls give false when out of memory.
 */
#pragma once

#include "reader/base/keyed.h"
#include "sched/throttle.h"

struct sift_expiry {
	uint64_t time, timer;
};

struct sift_quota_timers {
	SIFT_VEC(struct sift_expiry) expiries;
	SIFT_VEC(struct sift_ticks) ticks; /* by CPU */
	sift_throttles suspects;
	struct sift_keyed groups, votes;
};

/* @timer is any number that tells it from the other quotas' timers. */
bool sift_quota_timers_expire(struct sift_quota_timers *timers, uint64_t time, uint64_t timer);
/* The scheduler's own clock has ticked on @cpu. */
bool sift_quota_timers_tick(struct sift_quota_timers *timers, uint64_t time, int32_t cpu);
/* Takes a leg as it ends, with the part of it that may have been throttled. */
bool sift_quota_timers_consider(struct sift_quota_timers *timers, const struct sift_throttle *part);
/* After the last: adds those that were throttled, or may have been, to @throttles. */
bool sift_quota_timers_judge(struct sift_quota_timers *timers, sift_throttles *throttles);
void sift_quota_timers_free(struct sift_quota_timers *timers);
