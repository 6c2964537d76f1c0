#include "export/inject/cutter.h"

#include "decode/hit.h"

struct counter {
	uint64_t last, kept;
};

/* Counters are cumulative, so a sample that is kept would inherit the events of those that were not. */
static bool recount(struct sift_cutter *cutter, const struct sift_hit *hit, bool is_kept)
{
	const struct sift_counters *counters = &hit->event->sample.counters;

	if (!counters->count || !counters->id_at)
		return true;
	if (!sift_vec_extend(&cutter->new_values, counters->count))
		return false;
	for (uint32_t i = 0; i < counters->count; i++) {
		struct sift_counter read = sift_counter_at(counters, i);
		uint64_t key = hit->attr->flags & SIFT_ATTR_INHERIT
		                       ? sift_hash_mix(sift_hash_mix(0, read.id), hit->task->index)
		                       : read.id;
		struct counter *counter = sift_map_get(&cutter->counters, key);

		if (!counter && (!(counter = sift_arena_new(&cutter->arena, *counter)) ||
		                 !sift_map_put(&cutter->counters, key, counter)))
			return false;
		counter->kept += is_kept ? read.value - (read.value >= counter->last ? counter->last : 0) : 0;
		counter->last = read.value;
		cutter->new_values.at[i] = counter->kept;
	}
	cutter->values = cutter->new_values.at;
	return true;
}

static bool is_chosen(const struct sift_cutter *cutter, const struct sift_task *task)
{
	return task && sift_filter_task(cutter->filter, task);
}

/* Another task's sample may tell how a chosen one was woken, or got its CPU. */
static bool concerns_chosen(const struct sift_cutter *cutter, const struct sift_sched_step *step)
{
	if (step->kind == SIFT_SCHED_SWITCH)
		return is_chosen(cutter, step->out.task) || is_chosen(cutter, step->in.task);
	return step->kind != SIFT_SCHED_OTHER && is_chosen(cutter, step->task);
}

static int take_sample(struct sift_cutter *cutter, const struct sift_event *event,
                       const struct sift_sched_step *step, struct sift_error *err)
{
	struct sift_hit hit;
	bool is_kept;

	if (!sift_hit_read(&hit, event, cutter->sched.tasks))
		return sift_no_memory(err);
	is_kept = sift_filter_moment(cutter->filter, event->time, event->cpu) &&
	          (is_chosen(cutter, hit.task) || concerns_chosen(cutter, step));
	return recount(cutter, &hit, is_kept) ? is_kept : sift_no_memory(err);
}

static int take_switch(struct sift_cutter *cutter, const struct sift_event *event, struct sift_error *err)
{
	const struct sift_task *task = sift_tasks_get(cutter->sched.tasks, event->pid, event->tid);

	if (!task)
		return sift_no_memory(err);
	return cutter->keeps_switches ||
	       (sift_filter_moment(cutter->filter, event->time, event->cpu) && is_chosen(cutter, task));
}

/* Its record comes at its end, which may lie past the window. */
static bool keeps_loss(const struct sift_cutter *cutter, const struct sift_event *event)
{
	return (event->cpu < 0 || sift_id_set_has(&cutter->filter->cpus, event->cpu)) &&
	       (sift_filter_time(cutter->filter, event->time) ||
	        (event->time >= cutter->filter->start_ns && event->time <= cutter->gap_end));
}

int sift_cutter_feed(struct sift_cutter *cutter, const struct sift_event *event, struct sift_error *err)
{
	const struct sift_filter *filter = cutter->filter;
	struct sift_sched_step step = { .kind = SIFT_SCHED_OTHER };

	cutter->values = NULL;
	if (sift_filter_picks_tasks(filter) && sift_sched_feed(&cutter->sched, event, &step, err) < 0)
		return -1;
	switch (event->frame.type) {
	case SIFT_RECORD_SAMPLE:
		return take_sample(cutter, event, &step, err);
	case SIFT_RECORD_SWITCH:
	case SIFT_RECORD_SWITCH_CPU_WIDE:
		return take_switch(cutter, event, err);
	case SIFT_RECORD_GAP:
		if (event->gap.kind == SIFT_GAP_LOST && (!filter->end_ns || event->time < filter->end_ns))
			cutter->gap_end = sift_max(cutter->gap_end, event->gap.end_ns);
		return event->gap.kind == SIFT_GAP_UNDECODABLE
		               ? keeps_loss(cutter, event)
		               : !filter->end_ns || event->time < filter->end_ns;
	case SIFT_RECORD_LOST:
		return keeps_loss(cutter, event);
	case SIFT_RECORD_LOST_SAMPLES:
		/* The recorder's closing totals would tell of the gaps that were cut. */
		return event->timed ? keeps_loss(cutter, event)
		                    : !sift_filter_has_window(filter) && !filter->cpus.len;
	default:
		return 1;
	}
}

void sift_cutter_free(struct sift_cutter *cutter)
{
	sift_sched_free(&cutter->sched);
	sift_vec_free(&cutter->new_values);
	sift_map_free(&cutter->counters);
	sift_arena_free(&cutter->arena);
}
