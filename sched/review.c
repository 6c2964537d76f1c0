#include "sched/review.h"

#include <inttypes.h>

#define MOST_LISTED 8

/* Without sched_switch from whole CPUs, a thread that ran throughout looks like one that slept throughout. */
static bool may_have_run(const struct sift_sched *sched, const struct sift_task *task)
{
	return task->tid > 0 && (task->active || task->seen_on_cpu || task->found || sched->by_records);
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

int sift_require_tids(struct sift_pass *pass, bool is_compared)
{
	const struct sift_sched *sched = sift_pass_state(pass, &sift_sched_analysis);
	const struct sift_id_range *missing = NULL;

	sift_vec_each(range, &pass->filter->tids) {
		if (!has_thread(sched, *range))
			missing = missing ? missing : range;
		else if (is_compared)
			return 0;
	}
	return missing ? refuse(sched, (int)missing->first, pass->err) : 0;
}

void sift_warn_of_switches(struct sift_pass *pass)
{
	const struct sift_sched *sched = sift_pass_state(pass, &sift_sched_analysis);
	const char *name = pass->header->name;

	if (sched->partial_end)
		sift_pass_warn(pass,
		               "for all or a part of %s some CPUs' records are missing, and tasks may have "
		               "run there unseen, so most delays and waits of that time are unmeasured; if "
		               "no task could move, give --pinned",
		               name);
	if (sched->mismatches)
		sift_pass_warn(pass,
		               "%s lacks switches in %" PRIu64
		               " place%s, so the delays and run times there are unmeasured; that is usual "
		               "unless it was recorded with -a or --switch-events, and not filtered",
		               name, sched->mismatches, sift_plural(sched->mismatches));
	if (sched->timeless)
		sift_pass_warn(pass, "%s: ignored %" PRIu64 " scheduler event%s with no time or no CPU", name,
		               sched->timeless, sift_plural(sched->timeless));
}

void sift_warn_of_wakeups(struct sift_pass *pass)
{
	if (!sift_sched_has_wakeups(pass->header))
		sift_pass_warn(pass,
		               "%s has no usable sched_waking or sched_wakeup events, so only delays after "
		               "preemption are measured; record with `perfsift record --sched`",
		               pass->header->name);
}

void sift_warn_of_delays(struct sift_pass *pass, uint64_t results)
{
	sift_warn_of_wakeups(pass);
	sift_warn_of_switches(pass);
	if (!results && sift_filter_is_set(pass->filter))
		sift_pass_warn_of_no_tasks(pass);
}
