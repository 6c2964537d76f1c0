/* Sums the scheduler's steps by task, and then by whatever group is asked for. */
#pragma once

#include "decode/filter.h"
#include "sched/histogram.h"
#include "sched/machine.h"

struct sift_latency_sums {
	uint64_t verdicts[SIFT_VERDICTS]; /* switch-ins; the measured ones are the delays */
	uint64_t total_ns, max_ns, max_end_ns;
	uint64_t slice_ns, reported_ns; /* the two measures of run time */
	bool has_reports;               /* the task has sched_stat_runtime events, selected or not */
	struct sift_histogram histogram;
	/* By cgroup, a task that moved has sums for each. */
	const char *cgroup;
	struct sift_latency_sums *elsewhere;
};

struct sift_latency_row {
	const char *name;                     /* that the group shares: a comm or a cgroup; NULL if unknown */
	const struct sift_task *task, *worst; /* the first of the group, and the one with the longest delay */
	uint64_t tasks;
	int32_t pid; /* -1 if unknown, or not the same throughout */
	uint64_t runtime_ns, p50_ns, p99_ns;
	struct sift_latency_sums sums;
};

enum sift_latency_group {
	SIFT_GROUP_COMM,
	SIFT_GROUP_TASK,
	SIFT_GROUP_CGROUP,
};

/* Those before SIFT_BY_TID are figures. */
enum sift_latency_key {
	SIFT_BY_MAX,
	SIFT_BY_AVG,
	SIFT_BY_TOTAL,
	SIFT_BY_P99,
	SIFT_BY_SWITCHES,
	SIFT_BY_RUNTIME,
	SIFT_BY_TID,
	SIFT_BY_COMM,
	SIFT_LATENCY_KEYS,
};

/* Each key puts the worst first; tids and names ascend. */
struct sift_latency_order {
	enum sift_latency_key keys[SIFT_LATENCY_KEYS];
	size_t count;
};

/* Starts with: struct sift_latency latency = { .filter = ..., .by = ... }. */
struct sift_latency {
	const struct sift_filter *filter;
	enum sift_latency_group by;
	SIFT_VEC(struct sift_latency_sums) by_task;
	struct sift_latency_sums unselected; /* of what happened in other cgroups than the filter's */
	size_t moves;
	SIFT_VEC(struct sift_latency_row) rows;
	struct sift_latency_row total;
};

int sift_latency_feed(struct sift_latency *latency, const struct sift_event *event,
                      const struct sift_sched_step *step, struct sift_error *err);

/* After the last event: fills `rows` and `total`. Selects and groups tasks by their last name. */
int sift_latency_finish(struct sift_latency *latency, const struct sift_tasks *tasks,
                        const struct sift_latency_order *order, struct sift_error *err);
void sift_latency_free(struct sift_latency *latency);

uint64_t sift_latency_figure(const struct sift_latency_row *row, enum sift_latency_key key);

/* Zeros for a task that did nothing. */
const struct sift_latency_sums *sift_latency_of(const struct sift_latency *latency,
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
