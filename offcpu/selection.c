/* Which waits a question is about. */
#include "offcpu/waits.h"

static bool has_state(struct sift_waits *waits, const struct sift_wait *wait)
{
	const char *states = waits->options->states;

	if (!*states || wait->state != SIFT_ASLEEP)
		return !*states || (wait->state && strchr(states, wait->state));
	if (strchr(states, 'S') && strchr(states, 'D'))
		return true;
	if (strcmp(states, "R") != 0 && sift_wait_is_counted(wait) &&
	    sift_filter_task(waits->pass->filter, wait->task))
		waits->stateless_ns += sift_wait_length(wait);
	return false;
}

bool sift_wait_select(struct sift_waits *waits, struct sift_wait *wait)
{
	const struct sift_filter *filter = waits->pass->filter;

	if (wait->kind == SIFT_WAIT_FIRST ||
	    (filter->cgroups.len && !sift_filter_cgroup(filter, wait->task->cgroup)))
		return false;
	/* The state comes last, so that only time which the rest selects is said to be left out for it. */
	if (wait->kind != SIFT_WAIT_ACCUMULATED)
		return sift_wait_length(wait) >= waits->options->least_ns &&
		       sift_id_set_has(&filter->cpus, wait->cpu) &&
		       sift_filter_clip(filter, &wait->start_ns, &wait->end_ns) && has_state(waits, wait);
	if (!has_state(waits, wait))
		return false;
	if (!waits->wants_singles && !waits->options->least_ns && !sift_filter_has_window(filter) &&
	    !filter->cpus.len)
		return true;
	if (sift_filter_task(filter, wait->task))
		waits->untimed_ns += sift_wait_length(wait);
	return false;
}
