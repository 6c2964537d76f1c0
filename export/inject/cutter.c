#include "export/inject/cutter.h"

#include "decode/tasks/hit.h"
#include "reader/record/memo.h"

enum coverage {
	UNMENTIONED,
	FOLLOWED,
	OMITTED
};

struct counter {
	uint64_t key[2]; /* its id; and its task, if it is inherited */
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
		const uint64_t key[] = { read.id, hit->attr->flags & SIFT_ATTR_INHERIT ? hit->task->id : 0 };
		struct counter *counter = sift_keyed_get(&cutter->counters, key, sizeof key, sizeof *counter);

		if (!counter)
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

/* Spans are made only of events that have a sample for every hit. False when out of memory. */
static bool cover_sample(struct sift_cutter *cutter, const struct sift_hit *hit, bool is_kept)
{
	const struct sift_event *event = hit->event;
	size_t place = event->tid > 0 ? 2 * (size_t)hit->task->index : 2 * (size_t)(event->cpu + 1) + 1;

	if (!sift_attr_has_every_hit(event->attr) || !sift_filter_time(cutter->filter, event->time))
		return true;
	if (!sift_vec_extend(&cutter->has_samples, place + 1))
		return false;
	if (!is_kept && (cutter->has_samples.at[place] || !cutter->lacks_samples)) {
		cutter->after[cutter->after_count++] =
			(struct sift_omission){ SIFT_OMITS_SAMPLES, event->tid };
		cutter->lacks_samples = true;
	}
	cutter->has_samples.at[place] = is_kept;
	return true;
}

static int take_sample(struct sift_cutter *cutter, const struct sift_event *event, struct sift_error *err)
{
	struct sift_hit hit;
	bool is_kept;

	if (!sift_hit_read(&hit, event, cutter->sched->tasks))
		return sift_no_memory(err);
	is_kept = sift_filter_moment(cutter->filter, event->time, event->cpu) &&
	          (is_chosen(cutter, hit.task) || concerns_chosen(cutter, &cutter->sched->step));
	return recount(cutter, &hit, is_kept) && cover_sample(cutter, &hit, is_kept) ? is_kept
	                                                                             : sift_no_memory(err);
}

static int take_switch(struct sift_cutter *cutter, const struct sift_event *event, struct sift_error *err)
{
	const struct sift_task *task = sift_tasks_get(cutter->sched->tasks, event->pid, event->tid);

	if (!task)
		return sift_no_memory(err);
	return cutter->keeps_switches ||
	       (sift_filter_moment(cutter->filter, event->time, event->cpu) && is_chosen(cutter, task));
}

/* Its record comes at its end, which may lie past the window. A gap on any CPU bears on all. */
static bool keeps_loss(const struct sift_cutter *cutter, const struct sift_event *event)
{
	return sift_filter_time(cutter->filter, event->time) ||
	       (event->time >= cutter->filter->start_ns && event->time <= cutter->gap_end);
}

static bool keeps_gap(struct sift_cutter *cutter, const struct sift_event *event)
{
	const struct sift_filter *filter = cutter->filter;

	if (event->gap.kind == SIFT_GAP_UNDECODABLE)
		return keeps_loss(cutter, event);
	if ((filter->end_ns && event->time >= filter->end_ns) || event->gap.end_ns < filter->start_ns)
		return false;
	if (event->gap.kind == SIFT_GAP_LOST)
		cutter->gap_end = sift_max(cutter->gap_end, event->gap.end_ns);
	return true;
}

static int keeps(struct sift_cutter *cutter, const struct sift_event *event, struct sift_error *err)
{
	switch (event->frame.type) {
	case SIFT_RECORD_SAMPLE:
		return take_sample(cutter, event, err);
	case SIFT_RECORD_SWITCH:
	case SIFT_RECORD_SWITCH_CPU_WIDE:
		return take_switch(cutter, event, err);
	case SIFT_RECORD_GAP:
		return keeps_gap(cutter, event);
	case SIFT_RECORD_LOST:
		return keeps_loss(cutter, event);
	case SIFT_RECORD_LOST_SAMPLES:
		/* The first of a copy's own holds for all that follows. */
		if (!cutter->lacks_samples &&
		    sift_omission_of(&event->frame, event->swap).kind == SIFT_OMITS_SAMPLES)
			return cutter->lacks_samples = true;
		/* The recorder's closing totals would tell of the gaps that were cut. */
		return event->timed ? keeps_loss(cutter, event) : !sift_filter_has_window(cutter->filter);
	default:
		return 1;
	}
}

static void cover(struct sift_cutter *cutter, uint8_t *coverage, bool is_kept, struct sift_omission omission)
{
	if (!is_kept && *coverage != OMITTED)
		cutter->after[cutter->after_count++] = omission;
	*coverage = is_kept ? FOLLOWED : OMITTED;
}

/* These give false when out of memory. */

static bool cover_task(struct sift_cutter *cutter, const struct sift_task *task, bool is_kept)
{
	uint8_t *coverage = task ? sift_vec_slot(&cutter->tasks, task->index) : NULL;

	if (coverage)
		cover(cutter, coverage, is_kept, (struct sift_omission){ SIFT_OMITS_TASK, task->tid });
	return coverage;
}

static bool cover_switch(struct sift_cutter *cutter, const struct sift_event *event,
                         const struct sift_sched_step *step, bool is_kept)
{
	if ((step->out.task && !cover_task(cutter, step->out.task, is_kept)) ||
	    (step->in.task && !cover_task(cutter, step->in.task, is_kept)))
		return false;
	if (cutter->sched->by_records)
		return true;
	if (!sift_vec_extend(&cutter->cpus, event->cpu + (size_t)1))
		return false;
	cover(cutter, &cutter->cpus.at[event->cpu], is_kept,
	      (struct sift_omission){ SIFT_OMITS_CPU, event->cpu });
	return true;
}

/* A wakeup that started nothing would start a delay in a copy that lacks what came before it. */
static bool cover_idle_wakeup(struct sift_cutter *cutter, const struct sift_task *task)
{
	uint8_t *coverage = task ? sift_vec_slot(&cutter->tasks, task->index) : NULL;

	if (!coverage || *coverage == FOLLOWED)
		return coverage;
	*coverage = UNMENTIONED;
	return cover_task(cutter, task, false);
}

/* For an event inside the window. What lies outside is missing as at the ends of any recording. */
static bool find_omissions(struct sift_cutter *cutter, const struct sift_event *event,
                           const struct sift_sched_step *step, bool is_kept)
{
	switch (step->kind) {
	case SIFT_SCHED_SWITCH:
		return cover_switch(cutter, event, step, is_kept);
	case SIFT_SCHED_WAKEUP:
	case SIFT_SCHED_WAKEUP_NEW:
		if (step->starts_delay)
			return cover_task(cutter, step->task, is_kept);
		return !is_kept || cover_idle_wakeup(cutter, step->task);
	case SIFT_SCHED_MIGRATE:
		return is_kept || cover_task(cutter, step->task, false);
	default:
		/* Context-switch records beside sched_switch are a source of waits too. */
		return is_kept || !sift_event_is_switch(event) || event->tid <= 0 ||
		       cover_task(cutter, sift_tasks_get(cutter->sched->tasks, event->pid, event->tid),
		                  false);
	}
}

/* The record keeps its place in time, so that the copy stays in order. */
static bool move_mark(struct sift_cutter *cutter, const struct sift_event *event, uint64_t moment_ns)
{
	const struct sift_filter *filter = cutter->filter;

	moment_ns =
		sift_max(filter->end_ns ? sift_min(moment_ns, filter->end_ns) : moment_ns, filter->start_ns);
	moment_ns = event->swap ? __builtin_bswap64(moment_ns) : moment_ns;
	if (!sift_vec_reserve(&cutter->mark_bytes, event->frame.size))
		return false;
	memcpy(cutter->mark_bytes.at, event->frame.at, event->frame.size);
	memcpy(cutter->mark_bytes.at + SIFT_MEMO_MOMENT_AT, &moment_ns, sizeof moment_ns);
	cutter->mark = *event;
	cutter->mark.frame.at = cutter->mark_bytes.at;
	cutter->kept = &cutter->mark;
	return true;
}

/* A reader takes a thread that was found asleep to have slept since its last switch in the copy. */
static bool slept_on(const struct sift_cutter *cutter, const struct sift_task *task)
{
	return !cutter->lost_later &&
	       (task->index >= cutter->switched_later.len || !cutter->switched_later.at[task->index]);
}

/* Whether one of the recorder's memos stays true in the copy. */
static bool keeps_memo(const struct sift_cutter *cutter, const struct sift_memo *memo,
                       const struct sift_event *event)
{
	const struct sift_task *task = sift_tasks_find(cutter->sched->tasks, event->tid);
	const struct sift_filter *filter = cutter->filter;

	if (sift_memo_is_about_machine(memo))
		return true;
	if (filter->cpus.len)
		return false;
	if (memo->kind == SIFT_MEMO_TOTALS)
		return !sift_filter_has_window(filter);
	if (!is_chosen(cutter, task))
		return false;
	switch (memo->kind) {
	case SIFT_MEMO_ASLEEP:
		return !(memo->flags & SIFT_MEMO_FOLLOWED) ||
		       (event->time >= filter->start_ns && slept_on(cutter, task));
	case SIFT_MEMO_WAITING:
		return event->time >= filter->start_ns;
	case SIFT_MEMO_RESUMED:
		return sift_filter_time(filter, memo->moment_ns);
	default:
		return !sift_filter_has_window(filter);
	}
}

static bool note_switch(struct sift_cutter *cutter, const struct sift_task *task)
{
	bool *switched = task ? sift_vec_slot(&cutter->switched_later, task->index) : NULL;

	if (switched)
		*switched = true;
	return switched || !task;
}

/* Sets `kept` to @event; or for a memo, to what stays of it. False when out of memory. */
static bool follow_memos(struct sift_cutter *cutter, const struct sift_event *event)
{
	const struct sift_sched_step *step = &cutter->sched->step;
	struct sift_memo memo;

	cutter->kept = event;
	if (!sift_memo_read(&memo, event)) {
		if (!cutter->filter->end_ns || event->time < cutter->filter->end_ns)
			return true;
		cutter->lost_later |= event->frame.type == SIFT_RECORD_GAP;
		return step->kind != SIFT_SCHED_SWITCH ||
		       (note_switch(cutter, step->out.task) && note_switch(cutter, step->in.task));
	}
	if (sift_memo_is_mark(&memo))
		return move_mark(cutter, event, memo.moment_ns);
	if (!keeps_memo(cutter, &memo, event))
		cutter->kept = NULL;
	return true;
}

int sift_cutter_feed(struct sift_cutter *cutter, const struct sift_event *event, struct sift_error *err)
{
	const struct sift_sched_step *step = &cutter->sched->step;
	int is_kept;

	cutter->values = NULL;
	cutter->before.kind = SIFT_OMITS_NOTHING;
	cutter->after_count = 0;
	if ((is_kept = keeps(cutter, event, err)) < 0)
		return -1;
	if (!follow_memos(cutter, event))
		return sift_no_memory(err);
	if (!cutter->kept)
		return 0;
	if (sift_filter_time(cutter->filter, event->time))
		return find_omissions(cutter, event, step, is_kept) ? is_kept : sift_no_memory(err);
	/* An EXIT is always kept, and would end a slice that began in the window. */
	if (event->frame.type == SIFT_RECORD_EXIT && step->kind == SIFT_SCHED_SWITCH)
		cutter->before = (struct sift_omission){ SIFT_OMITS_TASK, step->out.task->tid };
	return is_kept;
}

void sift_cutter_free(struct sift_cutter *cutter)
{
	sift_vec_free(&cutter->has_samples);
	sift_vec_free(&cutter->switched_later);
	sift_vec_free(&cutter->mark_bytes);
	sift_vec_free(&cutter->tasks);
	sift_vec_free(&cutter->cpus);
	sift_vec_free(&cutter->new_values);
	sift_keyed_free(&cutter->counters);
}
