/*
 * Which part of a recording a question is about. A filter selects results: state machines always see every
 * event. All zeros lets everything through.
 */
#pragma once

#include "decode/tasks/moment.h"
#include "decode/tasks/tasks.h"

struct sift_id_range {
	int64_t first, last;
};

/* Empty means any. */
typedef SIFT_VEC(struct sift_id_range) sift_id_set;

struct sift_filter {
	struct sift_moment from, to; /* as the window was given */
	uint64_t start_ns, end_ns;   /* both are inside the window; an end of 0 means none */
	sift_id_set cpus, pids, tids;
	SIFT_VEC(struct sift_text) comms;
	SIFT_VEC(struct sift_text) cgroups; /* each with all below it; with no slash at either end */
};

static inline bool sift_id_set_has(const sift_id_set *set, int64_t id)
{
	sift_vec_each(range, set)
		if (id >= range->first && id <= range->last)
			return true;
	return !set->len;
}

static inline bool sift_filter_has_window(const struct sift_filter *filter)
{
	return filter->start_ns || filter->end_ns;
}

static inline bool sift_filter_time(const struct sift_filter *filter, uint64_t time)
{
	return time >= filter->start_ns && (!filter->end_ns || time <= filter->end_ns);
}

static inline bool sift_filter_moment(const struct sift_filter *filter, uint64_t time, int32_t cpu)
{
	/* An off-CPU sum belongs to no time and no CPU. */
	if (sift_unlikely(time >= SIFT_TIME_RESERVED))
		return !sift_filter_has_window(filter) && !filter->cpus.len;
	return sift_filter_time(filter, time) && sift_id_set_has(&filter->cpus, cpu);
}

/* Narrows an interval to the window. False if none of it is inside. */
static inline bool sift_filter_clip(const struct sift_filter *filter, uint64_t *start_ns, uint64_t *end_ns)
{
	bool had_length = *start_ns < *end_ns;

	*start_ns = sift_max(*start_ns, filter->start_ns);
	*end_ns = filter->end_ns ? sift_min(*end_ns, filter->end_ns) : *end_ns;
	return had_length ? *start_ns < *end_ns : *start_ns == *end_ns;
}

static inline bool sift_filter_picks_tasks(const struct sift_filter *filter)
{
	return filter->pids.len || filter->tids.len || filter->comms.len || filter->cgroups.len;
}

/* By its ids, and the name that it has now. */
bool sift_filter_identity(const struct sift_filter *filter, const struct sift_task *task);
bool sift_filter_cgroup(const struct sift_filter *filter, const char *path);

static inline bool sift_filter_task(const struct sift_filter *filter, const struct sift_task *task)
{
	return !sift_filter_picks_tasks(filter) ||
	       (sift_filter_identity(filter, task) && sift_filter_cgroup(filter, task->cgroup));
}

bool sift_filter_is_set(const struct sift_filter *filter);
/* Turns the window into one recording's times. Fails if the recording lacks what the filter goes by. */
int sift_filter_resolve(struct sift_filter *filter, const struct sift_header *header, struct sift_error *err);
/* Fails unless samples carry their cgroups. */
int sift_require_cgroups(const struct sift_header *header, struct sift_error *err);
void sift_filter_free(struct sift_filter *filter);
