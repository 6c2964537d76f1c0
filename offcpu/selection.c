#include "offcpu/selection.h"

static bool has_state(struct sift_wait_selection *selection, const struct sift_wait *wait)
{
	const char *states = selection->states;

	if (!states || wait->state != SIFT_ASLEEP)
		return !states || (wait->state && strchr(states, wait->state));
	if (strchr(states, 'S') && strchr(states, 'D'))
		return true;
	if (strcmp(states, "R") != 0 && sift_wait_is_counted(wait) &&
	    sift_filter_task(selection->filter, wait->task))
		selection->stateless_ns += sift_wait_length(wait);
	return false;
}

bool sift_wait_select(struct sift_wait_selection *selection, struct sift_wait *wait)
{
	const struct sift_filter *filter = selection->filter;

	if (wait->kind == SIFT_WAIT_FIRST ||
	    (filter->cgroups.len && !sift_filter_cgroup(filter, wait->task->cgroup)))
		return false;
	/* The state comes last, so that only time which the rest selects is said to be left out for it. */
	if (wait->kind != SIFT_WAIT_ACCUMULATED)
		return sift_wait_length(wait) >= selection->least_ns &&
		       sift_id_set_has(&filter->cpus, wait->cpu) &&
		       sift_filter_clip(filter, &wait->start_ns, &wait->end_ns) && has_state(selection, wait);
	if (!has_state(selection, wait))
		return false;
	if (!selection->single && !selection->least_ns && !sift_filter_has_window(filter) &&
	    !filter->cpus.len)
		return true;
	if (sift_filter_task(filter, wait->task))
		selection->untimed_ns += sift_wait_length(wait);
	return false;
}
