/* Sums the scheduler's steps by task. */
#pragma once

#include "reader/base/histogram.h"
#include "sched/throttle.h"

struct sift_latency_sums {
	uint64_t verdicts[SIFT_VERDICTS]; /* switch-ins; the measured ones are the delays */
	uint64_t total_ns, max_ns, max_end_ns;
	uint64_t throttled_ns, throttles, maybe_throttled_ns;
	uint64_t slice_ns, reported_ns; /* the two measures of run time */
	bool has_reports;               /* the task has sched_stat_runtime events, selected or not */
	struct sift_histogram histogram;
	/* By cgroup or by period, a task has sums for each, the latest first. One may come more than once. */
	const char *cgroup;
	uint64_t period_ns;
	struct sift_latency_sums *earlier;
};

struct sift_task_delays {
	const struct sift_sched *sched;
	const struct sift_filter *filter;
	const struct sift_periods *periods;
	bool is_narrowed; /* to a window or to some CPUs, or cut into periods */
	bool by_cgroup;   /* an analysis that needs it may set this at its start */
	SIFT_VEC(struct sift_latency_sums) by_task;
	size_t direct; /* how many of those can be used without a look at the task's cgroup */
	struct sift_latency_sums unselected; /* of what happened in other cgroups than the filter's */
};

/* Its state is a struct sift_task_delays. */
extern const struct sift_analysis sift_task_delays_analysis;

/* After the last event. False when out of memory. */
bool sift_task_delays_add_throttles(struct sift_task_delays *delays, const sift_throttles *throttles);

/* Zeros for a task that did nothing. */
const struct sift_latency_sums *sift_delays_of(const struct sift_task_delays *delays,
                                               const struct sift_task *task);

static inline uint64_t sift_latency_runtime(const struct sift_latency_sums *sums)
{
	return sums->has_reports ? sums->reported_ns : sums->slice_ns;
}

static inline uint64_t sift_latency_unmeasured(const struct sift_latency_sums *sums)
{
	return sums->verdicts[SIFT_NO_START] + sums->verdicts[SIFT_ACROSS_GAP];
}

static inline uint64_t sift_latency_average(const struct sift_latency_sums *sums)
{
	return sums->total_ns / sift_max(sums->verdicts[SIFT_MEASURED], 1);
}
