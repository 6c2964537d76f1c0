#include "decode/analyses/stack_sums.h"

const struct sift_path *sift_sum_sample(struct sift_pass *pass, const struct sift_hit *hit, uint64_t period)
{
	struct sift_sample_owner owner = { hit->attr, hit->task, hit->task->comm,
		                           .cgroup = hit->task->cgroup };
	const struct sift_path *path;

	if (sift_pass_locate(pass, SIFT_LASTING) < 0 ||
	    sift_stack_read_or_ip(&pass->stack, hit, pass->err) < 0 ||
	    (pass->by_address && sift_stack_begin_at_ip(&pass->stack, hit, pass->err) < 0))
		return NULL;
	if (!(path = sift_paths_add_sample(&pass->paths, &pass->stack)))
		return sift_no_memory_null(pass->err);
	owner.cut_short = pass->stack.cut_short;
	return sift_paths_count(&pass->paths, owner, path, (struct sift_weight){ period, 1 }, pass->err) < 0
	               ? NULL
	               : path;
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct sift_summed_event *sums = state;
	const struct sift_header *header = pass->header;

	/* The events that --itrace asks for follow the recording's own, and are preferred to them. */
	if (pass->trace && pass->origin->demands_itrace)
		sums->first_index = pass->trace->recorded_events;
	if (sift_pass_use_symbols(pass) < 0)
		return -1;
	if (!sums->name || (sums->event = sift_header_find_event(header, sums->name)))
		return 0;
	sift_error_set(pass->err, SIFT_WRONG_INPUT, "no %s events in %s (it holds ", sums->name,
	               header->name);
	sift_header_list_events(header, pass->err);
	sift_error_append(pass->err, "); choose another with -e");
	return -1;
}

static bool precedes(const struct sift_summed_event *sums, const struct sift_attr *a,
                     const struct sift_attr *b)
{
	return !b || a->index - sums->first_index < b->index - sums->first_index;
}

static int take_sample(void *state, struct sift_pass *pass, const struct sift_hit *hit)
{
	struct sift_summed_event *sums = state;

	/* What a hardware trace says of clocks and power is no profile. */
	if (!sums->name && hit->attr != sums->event && hit->attr->type != SIFT_TYPE_SYNTH) {
		if (precedes(sums, hit->attr, sums->event)) {
			sums->other_event = sums->event;
			sums->event = hit->attr;
		} else if (precedes(sums, hit->attr, sums->other_event)) {
			sums->other_event = hit->attr;
		}
	}
	if (hit->attr != sums->event)
		return sift_pass_locate(pass, SIFT_TRANSIENT);
	return sift_sum_sample(pass, hit, hit->period) ? 0 : -1;
}

const struct sift_analysis sift_stack_sums_analysis = { .start = start, .take_sample = take_sample };
