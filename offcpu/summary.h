/* Sums waits by a choice of keys. Memory follows the number of tasks and of groups. */
#pragma once

#include "decode/pass/pool.h"
#include "offcpu/cause.h"
#include "reader/base/keyed.h"

enum sift_wait_key {
	SIFT_WAITS_BY_TASK,
	SIFT_WAITS_BY_STACK,
	SIFT_WAITS_BY_STATE,
	SIFT_WAITS_BY_WAKER,
	SIFT_WAITS_BY_CGROUP,
	SIFT_WAITS_BY_PROCESS,
	SIFT_WAITS_BY_COMM, /* the last */
	SIFT_WAITS_BY_CAUSE,
	SIFT_WAITS_BY_WAKER_STACK,
	SIFT_WAITS_BY_NAME, /* at the time; tasks are then selected by that name too */
};

/* What a group's waits have in common. What is not among the keys is zero. It has no padding. */
struct sift_wait_group_key {
	uint64_t period_ns;
	const struct sift_tag *tag; /* if many recordings are kept apart */
	const struct sift_task *task;
	struct sift_task *waker;
	const struct sift_path *path, *waker_path;
	const char *cgroup, *name;
	uint8_t cut_short, waker_cut_short, waker_kind;
	char state;
	uint32_t cause; /* an enum sift_why */
};

struct sift_wait_sums {
	uint64_t waits, total_ns, max_ns;
	uint64_t blocked_ns, runnable_ns, splits; /* of those whose readying is known */
	uint64_t accumulated_ns, accumulations;   /* part of total_ns, but not of `waits` */
	uint64_t open_waits, open_ns, gap_waits, gap_ns;
	struct sift_bounds {
		uint64_t waits, ns;
	} resumed,
		unended; /* the open ones that are not idle: those that ended in the trace, and the others */
};

static inline uint64_t sift_sums_bounds(const struct sift_wait_sums *sums)
{
	return sums->resumed.waits + sums->unended.waits;
}

static inline uint64_t sift_sums_at_least_ns(const struct sift_wait_sums *sums)
{
	return sums->total_ns + sums->resumed.ns + sums->unended.ns;
}

static inline uint64_t sift_sums_idle_ns(const struct sift_wait_sums *sums)
{
	return sums->open_ns - sums->resumed.ns - sums->unended.ns;
}

/* Whether there is any wait to show. */
static inline bool sift_sums_have_waits(const struct sift_wait_sums *sums)
{
	return sums->waits || sums->accumulations || sift_sums_bounds(sums);
}

/* A preemption is split without any wakeup, which says nothing of how long the other waits were blocked. */
static inline bool sift_sums_know_blocked(const struct sift_wait_sums *sums)
{
	return sums->splits && (sums->blocked_ns || sums->splits == sums->waits);
}

struct sift_wait_group {
	struct sift_wait_group_key key;
	struct sift_wait_sums sums;
	const struct sift_wait *foremost; /* of its open waits that are not idle; NULL if it has none */
	const char *comm; /* these three where they are the same throughout; else NULL or -1 */
	int32_t pid, tid;
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_wait_summary {
	unsigned keys;               /* a bit for each */
	struct sift_periods periods; /* each has its part of a wait, as if that were the filter's window */
	struct sift_cause_source *causes; /* if they are among the keys; each has its part likewise */

	SIFT_VEC(struct sift_wait_tally *) tallies; /* one for each group */
	struct sift_wait_group total;
	bool has_stacks, has_wakers; /* among the keys of any group */
	struct sift_keyed shared_keys;
	SIFT_VEC(struct sift_wait_tally *) firsts; /* each owner's first, by its index */
	struct sift_map others;
	struct sift_arena arena;
};

static inline bool sift_summary_has(const struct sift_wait_summary *summary, enum sift_wait_key key)
{
	return summary->keys >> key & 1;
}

int sift_wait_summary_add(struct sift_wait_summary *summary, const struct sift_wait *wait,
                          struct sift_error *err);
/* After the last wait. Tasks are selected by their last names. */
int sift_wait_summary_finish(struct sift_wait_summary *summary, const struct sift_filter *filter,
                             struct sift_error *err);
/* Then groups are in order by period, by the concern of `foremost`, and then largest first. */
struct sift_wait_group sift_wait_summary_group(const struct sift_wait_summary *summary, size_t place);
/* Adds the finished @part to @all, which starts as zeros. Sort that after the last. */
void sift_wait_summary_merge(struct sift_wait_summary *all, const struct sift_wait_summary *part,
                             struct sift_pool *pool);
void sift_wait_summary_sort(struct sift_wait_summary *summary);
void sift_wait_summary_free(struct sift_wait_summary *summary);

/* @wait with the tasks and stacks of @pool. */
struct sift_wait sift_wait_in_pool(struct sift_wait wait, struct sift_pool *pool);
