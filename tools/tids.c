#include "tools/tids.h"

#define MOST_LISTED 8

/* Without sched_switch from whole CPUs, a thread that ran throughout looks like one that slept throughout. */
static bool may_have_run(const struct sift_sched *sched, const struct sift_task *task)
{
	return task->tid > 0 && (task->active || task->glimpsed || task->found || sched->by_records);
}

/* The idle task is thread 0. */
static bool has_thread(const struct sift_sched *sched, struct sift_id_range range)
{
	sift_vec_each(task, &sched->tasks->all)
		if ((*task)->tid >= range.first && (*task)->tid <= range.last && may_have_run(sched, *task))
			return true;
	return !range.first;
}

static int refuse(const struct sift_sched *sched, int tid, struct sift_error *err)
{
	size_t count = 0;

	sift_error_set(err, SIFT_WRONG_INPUT, "thread %d never ran in %s; ", tid, sched->header->name);
	sift_vec_each(task, &sched->tasks->all)
		if (may_have_run(sched, *task) && count++ < MOST_LISTED)
			sift_error_append(err, "%s%d (%s)",
			                  count > 1           ? ", "
			                  : sched->by_records ? "it has "
			                                      : "these did: ",
			                  (*task)->tid, (*task)->comm ? (*task)->comm : "no name");
	if (count > MOST_LISTED)
		sift_error_append(err, " and %zu more, which `perfsift offcpu` lists", count - MOST_LISTED);
	sift_error_append(err, "%s", count ? "" : "nor did any other");
	return -1;
}

int sift_require_tids(struct sift_session *session, const struct sift_sched *sched, bool is_compared)
{
	const struct sift_id_range *missing = NULL;

	sift_vec_each(range, &session->filter.tids) {
		if (!has_thread(sched, *range))
			missing = missing ? missing : range;
		else if (is_compared)
			return 0;
	}
	return missing ? refuse(sched, (int)missing->first, &session->err) : 0;
}
