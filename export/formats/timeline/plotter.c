#include "export/formats/timeline/plotter.h"

/* What is known of a task's first and last slices. Times are 0 where there is nothing to know. */
struct sift_loose_ends {
	struct sift_slice first; /* that it was in when the trace began */
	uint64_t arrived_ns;     /* while it runs */
	uint64_t woken_ns;       /* while it waits for a CPU after a sleep */
	uint64_t exited_ns;
	int32_t cpu;
	bool has_switched;
};

static struct sift_loose_ends *ends_of(struct sift_plotter *plotter, const struct sift_task *task)
{
	if (!task)
		return NULL;
	if (sift_vec_extend(&plotter->loose_ends, task->index + (size_t)1))
		return &plotter->loose_ends.at[task->index];
	plotter->timeline->failed = true;
	return NULL;
}

static bool selects(const struct sift_plotter *plotter, const struct sift_task *task, int32_t cpu,
                    uint64_t start_ns, uint64_t end_ns)
{
	const struct sift_filter *filter = plotter->timeline->filter;

	return sift_filter_clip(filter, &start_ns, &end_ns) && sift_id_set_has(&filter->cpus, cpu) &&
	       sift_filter_task(filter, task);
}

/* On the track of its CPU, if that is known, and of its thread. An idle CPU has enough with the first. */
static void plot_twice(struct sift_plotter *plotter, const struct sift_task *task, enum sift_lane lane,
                       struct sift_slice slice)
{
	struct sift_timeline *timeline = plotter->timeline;
	struct sift_track *thread = sift_timeline_thread(timeline, task);

	if (task->tid || slice.cpu < 0)
		sift_timeline_add(timeline, thread, lane, slice);
	slice.thread = thread ? thread->number : 0;
	if (slice.cpu >= 0)
		sift_timeline_add(timeline, sift_timeline_cpu(timeline, slice.cpu), lane, slice);
}

static void plot_running(struct sift_plotter *plotter, const struct sift_task *task, struct sift_slice slice)
{
	if (selects(plotter, task, slice.cpu, slice.start_ns, slice.end_ns))
		plot_twice(plotter, task, SIFT_LANE_STATES, slice);
}

/* The part of @wait before its delay. */
static void plot_absence(struct sift_plotter *plotter, const struct sift_wait *wait)
{
	struct sift_timeline *timeline = plotter->timeline;
	struct sift_slice slice = {
		wait->start_ns,
		wait->end_ns - (wait->readying.time ? sift_wait_runnable_ns(wait) : 0),
		wait->kind == SIFT_WAIT_ACROSS_GAP ? SIFT_SLICE_UNKNOWN
		: wait->readying.time              ? SIFT_SLICE_BLOCKED
						   : SIFT_SLICE_OFF_CPU,
		.open = wait->kind == SIFT_WAIT_OPEN_AT_START,
		.cpu = -1,
		.detail = wait->state == SIFT_ASLEEP ? 0 : wait->state,
	};

	/* With no wakeup by the end of the trace, it is known to be blocked only if wakeups were recorded. */
	if (sift_wait_is_unended(wait)) {
		slice.open = !wait->readying.time || wait->kind == SIFT_WAIT_OPEN_THROUGHOUT;
		if (sift_sched_find(plotter->waits->sched->header, SIFT_SCHED_WAKEUP))
			slice.kind = SIFT_SLICE_BLOCKED;
	}
	if (wait->kind == SIFT_WAIT_ACCUMULATED || wait->kind == SIFT_WAIT_FIRST ||
	    (wait->kind == SIFT_WAIT_OPEN_THROUGHOUT && wait->is_idle) || slice.start_ns == slice.end_ns ||
	    !selects(plotter, wait->task, wait->cpu, slice.start_ns, slice.end_ns))
		return;
	slice.frame = sift_timeline_frame(timeline, wait->stack.path);
	sift_timeline_add(timeline, sift_timeline_thread(timeline, wait->task), SIFT_LANE_STATES, slice);
}

static void plot_delay(struct sift_plotter *plotter, const struct sift_wait *wait, bool open)
{
	struct sift_timeline *timeline = plotter->timeline;
	struct sift_slice slice;

	if (!selects(plotter, wait->task, wait->cpu, wait->readying.time, wait->end_ns))
		return;
	slice = sift_timeline_delay(timeline, wait);
	slice.open = open;
	sift_timeline_add(timeline, sift_timeline_thread(timeline, wait->task), SIFT_LANE_STATES, slice);
}

static void take_arrival(struct sift_plotter *plotter, const struct sift_event *event,
                         const struct sift_arrival *in)
{
	struct sift_timeline *timeline = plotter->timeline;
	const struct sift_waits *waits = plotter->waits;
	struct sift_loose_ends *ends = ends_of(plotter, in->task);
	struct sift_wait wait = { .task = in->task, .end_ns = event->time, .cpu = event->cpu };
	bool counts = selects(plotter, in->task, event->cpu, event->time, event->time);

	if (!ends)
		return;
	ends->arrived_ns = event->time;
	ends->woken_ns = 0;
	ends->cpu = event->cpu;
	ends->has_switched = true;
	timeline->switches += counts;
	if (in->verdict != SIFT_MEASURED)
		return;
	wait.readying = in->readying;
	if (waits->ended_count && waits->ended[waits->ended_count - 1].task == in->task)
		wait.waker_stack = waits->ended[waits->ended_count - 1].waker_stack;
	plot_delay(plotter, &wait, false);
	if (counts)
		sift_timeline_rank(timeline, &wait);
}

static void take_departure(struct sift_plotter *plotter, const struct sift_event *event,
                           const struct sift_departure *out, bool is_cpus_first)
{
	struct sift_loose_ends *ends = ends_of(plotter, out->task);
	struct sift_slice slice = { out->arrived_ns, event->time, SIFT_SLICE_RUNNING, .cpu = event->cpu,
		                    .detail = out->state == SIFT_ASLEEP ? 0 : out->state };

	if (!ends)
		return;
	if (slice.start_ns) {
		plot_running(plotter, out->task, slice);
	} else if (is_cpus_first && !ends->has_switched && !out->task->born_ns) {
		ends->first = slice;
		ends->first.start_ns = sift_sched_whole_since(plotter->waits->sched);
		ends->first.open = true;
	}
	ends->has_switched = true;
	if (!out->outdated)
		ends->arrived_ns = ends->woken_ns = 0;
}

static void take_switch(struct sift_plotter *plotter, const struct sift_event *event,
                        const struct sift_sched_step *step)
{
	size_t index = event->cpu + 1;

	if (step->vanished && step->vanished->index < plotter->loose_ends.len)
		plotter->loose_ends.at[step->vanished->index].arrived_ns = 0;
	if (!sift_vec_extend(&plotter->has_switched, index + 1)) {
		plotter->timeline->failed = true;
		return;
	}
	/* A CPU that runs nothing of interest has an empty track. */
	if (event->cpu >= 0 && sift_id_set_has(&plotter->timeline->filter->cpus, event->cpu))
		sift_timeline_cpu(plotter->timeline, event->cpu);
	if (step->out.task)
		take_departure(plotter, event, &step->out, !plotter->has_switched.at[index]);
	plotter->has_switched.at[index] = true;
}

/* Whatever the filter says of tasks, since any of them may be in it. */
static void plot_gap(struct sift_plotter *plotter, const struct sift_event *event)
{
	static const enum sift_slice_kind kinds[] = {
		[SIFT_GAP_LOST] = SIFT_SLICE_LOST,
		[SIFT_GAP_UNDECODABLE] = SIFT_SLICE_UNDECODABLE,
		[SIFT_GAP_PARTIAL] = SIFT_SLICE_PARTIAL,
	};
	struct sift_timeline *timeline = plotter->timeline;

	if (event->cpu < 0 || sift_id_set_has(&timeline->filter->cpus, event->cpu))
		sift_timeline_add(timeline, sift_timeline_cpu(timeline, event->cpu), SIFT_LANE_GAPS,
		                  (struct sift_slice){ event->time, event->gap.end_ns, kinds[event->gap.kind],
		                                       .cpu = event->cpu, .detail = event->gap.lost });
}

void sift_plot_event(struct sift_plotter *plotter, const struct sift_event *event,
                     const struct sift_sched_step *step)
{
	const struct sift_waits *waits = plotter->waits;
	struct sift_loose_ends *ends;

	for (size_t i = 0; i < waits->ended_count; i++)
		plot_absence(plotter, &waits->ended[i]);
	if (step->kind == SIFT_SCHED_SWITCH) {
		take_switch(plotter, event, step);
		if (step->in.task)
			take_arrival(plotter, event, &step->in);
	} else if (step->kind == SIFT_SCHED_WAKEUP && step->starts_delay) {
		if ((ends = ends_of(plotter, step->task)))
			ends->woken_ns = event->time;
	} else if (step->kind == SIFT_SCHED_OMISSION) {
		if ((ends = ends_of(plotter, step->task)))
			ends->arrived_ns = 0;
	} else if (event->frame.type == SIFT_RECORD_EXIT) {
		if ((ends = ends_of(plotter, sift_tasks_find(waits->sched->tasks, event->lineage.tid))))
			ends->exited_ns = event->time;
	} else if (event->frame.type == SIFT_RECORD_GAP) {
		plot_gap(plotter, event);
	}
}

void sift_plot_open_wait(struct sift_plotter *plotter)
{
	struct sift_wait wait = plotter->waits->ended[0];
	const struct sift_loose_ends *ends = ends_of(plotter, wait.task);

	if (ends && sift_wait_is_unended(&wait))
		wait.readying =
			wait.state == 'R'
				? (struct sift_readying){ wait.start_ns, .cause = SIFT_CAUSE_PREEMPT }
				: (struct sift_readying){ ends->woken_ns, .cause = SIFT_CAUSE_WAKEUP };
	plot_absence(plotter, &wait);
	if (wait.readying.time)
		plot_delay(plotter, &wait, true);
}

/* Where switches are missing, a task may have come or gone unseen. */
void sift_plot_open_slices(struct sift_plotter *plotter)
{
	const struct sift_sched *sched = plotter->waits->sched;

	if (sched->mismatches)
		return;
	sift_vec_each(ends, &plotter->loose_ends) {
		const struct sift_task *task = sched->tasks->all.at[ends - plotter->loose_ends.at];
		uint64_t end_ns =
			ends->exited_ns ? ends->exited_ns : sift_health_last_ns(sched->header->health);

		if (ends->first.start_ns && ends->first.start_ns < ends->first.end_ns)
			plot_running(plotter, task, ends->first);
		if (ends->arrived_ns > sift_sched_missing_until(sched) && ends->arrived_ns < end_ns)
			plot_running(plotter, task,
			             (struct sift_slice){ ends->arrived_ns, end_ns, SIFT_SLICE_RUNNING,
			                                  .open = true, .cpu = ends->cpu });
	}
}

void sift_plot_sample(struct sift_plotter *plotter, const struct sift_hit *hit, const struct sift_path *path)
{
	plotter->timeline->samples++;
	if (hit->event->timed && hit->time && !sift_hit_is_accumulated(hit))
		plot_twice(plotter, hit->task, SIFT_LANE_SAMPLES,
		           (struct sift_slice){ hit->time, hit->time, SIFT_SLICE_SAMPLE, .cpu = hit->cpu,
		                                .detail = hit->attr->index,
		                                .frame = sift_timeline_frame(plotter->timeline, path) });
}

/* The idle tasks of all CPUs are one thread, whose calls would overlap. */
void sift_plot_call(struct sift_plotter *plotter, const struct sift_call *call)
{
	struct sift_timeline *timeline = plotter->timeline;

	if (call->too_deep || !call->start_ns || call->task->tid <= 0 ||
	    !selects(plotter, call->task, call->cpu, call->start_ns, call->end_ns))
		return;
	timeline->calls++;
	sift_timeline_add(
		timeline, sift_timeline_thread(timeline, call->task), SIFT_LANE_CALLS + call->path->depth - 1,
		(struct sift_slice){ call->start_ns, call->end_ns, SIFT_SLICE_CALL, call->open, .cpu = -1,
	                             .frame = sift_timeline_frame(timeline, call->path) });
}

void sift_plot_trace_error(struct sift_plotter *plotter, const struct sift_pt_item *item)
{
	struct sift_timeline *timeline = plotter->timeline;

	if (item->time && selects(plotter, item->task, item->cpu, item->time, item->time))
		sift_timeline_add(timeline, sift_timeline_thread(timeline, item->task), SIFT_LANE_GAPS,
		                  (struct sift_slice){ item->time, item->time, SIFT_SLICE_TRACE_ERROR,
		                                       .cpu = item->cpu, .detail = item->detail });
}

void sift_plotter_free(struct sift_plotter *plotter)
{
	sift_vec_free(&plotter->loose_ends);
	sift_vec_free(&plotter->has_switched);
}
