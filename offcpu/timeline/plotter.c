#include "offcpu/timeline/plotter.h"

static bool selects(const struct sift_plotter *plotter, const struct sift_task *task, int32_t cpu,
                    uint64_t start_ns, uint64_t end_ns)
{
	const struct sift_filter *filter = plotter->timeline->filter;

	return sift_filter_clip(filter, &start_ns, &end_ns) && sift_id_set_has(&filter->cpus, cpu) &&
	       sift_filter_task(filter, task);
}

static void plot_on_cpu(struct sift_timeline *timeline, const struct sift_task *task,
                        enum sift_track_lane lane, struct sift_slice slice)
{
	const struct sift_track *thread = slice.cpu >= 0 ? sift_timeline_thread(timeline, task) : NULL;

	if (!thread)
		return;
	slice.thread = thread->number;
	sift_timeline_add(timeline, sift_timeline_cpu(timeline, slice.cpu), lane, slice);
}

/* A CPU's track has its tasks whatever the filter says of them, or it would look idle. */
void sift_plot_stay(struct sift_plotter *plotter, const struct sift_stay *stay)
{
	struct sift_timeline *timeline = plotter->timeline;
	struct sift_slice slice = {
		stay->start_ns,     stay->end_ns,
		SIFT_SLICE_RUNNING, .open = stay->open_at_start || stay->open_at_end,
		.cpu = stay->cpu,   .detail = stay->state == SIFT_ASLEEP ? 0 : stay->state
	};
	uint64_t start_ns = stay->start_ns, end_ns = stay->end_ns;

	if (!sift_id_set_has(&timeline->filter->cpus, stay->cpu) ||
	    !sift_filter_clip(timeline->filter, &start_ns, &end_ns))
		return;
	if (!stay->task) {
		slice.kind = SIFT_SLICE_IDLE;
		slice.detail = 0;
		if (stay->cpu >= 0)
			sift_timeline_add(timeline, sift_timeline_cpu(timeline, stay->cpu), SIFT_LANE_STATES,
			                  slice);
		return;
	}
	if (stay->is_selected)
		sift_timeline_add(timeline, sift_timeline_thread(timeline, stay->task), SIFT_LANE_STATES,
		                  slice);
	plot_on_cpu(timeline, stay->task, SIFT_LANE_STATES, slice);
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
		if (wait->state != 'R' && sift_sched_has_wakeups(plotter->waits->sched->header))
			slice.kind = SIFT_SLICE_BLOCKED;
	}
	if (wait->kind == SIFT_WAIT_ACCUMULATED || wait->kind == SIFT_WAIT_FIRST ||
	    (wait->kind == SIFT_WAIT_OPEN_THROUGHOUT && wait->is_idle) || slice.start_ns == slice.end_ns ||
	    !selects(plotter, wait->task, wait->cpu, slice.start_ns, slice.end_ns))
		return;
	slice.frame = sift_timeline_frame(timeline, wait->stack.path);
	sift_timeline_add(timeline, sift_timeline_thread(timeline, wait->task), SIFT_LANE_STATES, slice);
}

static void plot_delay(struct sift_plotter *plotter, const struct sift_wait *wait)
{
	struct sift_timeline *timeline = plotter->timeline;
	struct sift_slice slice;

	if (!selects(plotter, wait->task, wait->cpu, wait->readying.time, wait->end_ns))
		return;
	slice = sift_timeline_delay(timeline, wait);
	slice.open = sift_wait_is_unended(wait);
	sift_timeline_add(timeline, sift_timeline_thread(timeline, wait->task), SIFT_LANE_STATES, slice);
}

static void take_arrival(struct sift_plotter *plotter, const struct sift_event *event,
                         const struct sift_arrival *in)
{
	struct sift_timeline *timeline = plotter->timeline;
	const struct sift_waits *waits = plotter->waits;
	struct sift_wait wait = { .task = in->task, .end_ns = event->time, .cpu = event->cpu };
	bool counts = selects(plotter, in->task, event->cpu, event->time, event->time);

	timeline->switches += counts;
	if (in->verdict != SIFT_MEASURED)
		return;
	wait.readying = in->readying;
	if (waits->ended_count && waits->ended[waits->ended_count - 1].task == in->task)
		wait.waker_stack = waits->ended[waits->ended_count - 1].waker_stack;
	plot_delay(plotter, &wait);
	if (counts)
		sift_timeline_rank(timeline, &wait);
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

void sift_plot_event(struct sift_plotter *plotter, const struct sift_event *event)
{
	const struct sift_sched_step *step = &plotter->waits->sched->step;

	if (step->kind == SIFT_SCHED_SWITCH) {
		/* A CPU that is always idle has an empty track. */
		if (event->cpu >= 0 && sift_id_set_has(&plotter->timeline->filter->cpus, event->cpu))
			sift_timeline_cpu(plotter->timeline, event->cpu);
		if (step->in.task)
			take_arrival(plotter, event, &step->in);
	} else if (event->frame.type == SIFT_RECORD_GAP) {
		plot_gap(plotter, event);
	}
}

void sift_plot_wait(struct sift_plotter *plotter, const struct sift_wait *wait)
{
	plot_absence(plotter, wait);
	if (sift_wait_is_unended(wait) && wait->readying.time)
		plot_delay(plotter, wait);
}

void sift_plot_sample(struct sift_plotter *plotter, const struct sift_hit *hit, const struct sift_path *path)
{
	struct sift_timeline *timeline = plotter->timeline;
	struct sift_slice slice = { hit->time, hit->time, SIFT_SLICE_SAMPLE, .cpu = hit->cpu,
		                    .detail = hit->attr->index };
	/* With neither switches nor the other tasks' samples, a CPU's track would look idle. */
	bool shows_cpu =
		sift_sched_sees_switches(plotter->waits->sched) || !sift_filter_picks_tasks(timeline->filter);

	timeline->samples++;
	if (!hit->event->timed || !hit->time || sift_hit_is_accumulated(hit))
		return;
	slice.frame = sift_timeline_frame(timeline, path);
	/* The idle task needs no track of its own. */
	if (hit->task->tid || hit->cpu < 0 || !shows_cpu)
		sift_timeline_add(timeline, sift_timeline_thread(timeline, hit->task), SIFT_LANE_SAMPLES,
		                  slice);
	if (shows_cpu)
		plot_on_cpu(timeline, hit->task, SIFT_LANE_SAMPLES, slice);
}

/* The idle tasks of all CPUs are one thread, whose calls would overlap. */
void sift_plot_call(struct sift_plotter *plotter, const struct sift_call *call)
{
	struct sift_timeline *timeline = plotter->timeline;

	if (call->too_deep || !call->start_ns || call->task->tid <= 0 ||
	    !selects(plotter, call->task, call->cpu, call->start_ns, call->end_ns))
		return;
	timeline->calls++;
	sift_timeline_add(timeline, sift_timeline_thread(timeline, call->task), SIFT_LANE_CALLS + call->depth,
	                  (struct sift_slice){ call->start_ns, call->end_ns, SIFT_SLICE_CALL, call->open,
	                                       .cpu = -1,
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
