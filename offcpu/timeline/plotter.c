#include "offcpu/timeline/plotter.h"

#include <inttypes.h>

#include "decode/analyses/pt.h"
#include "decode/analyses/stack_sums.h"
#include "decode/spans/block.h"
#include "decode/spans/interrupts.h"
#include "decode/spans/vm_exits.h"
#include "offcpu/locks/locks.h"
#include "sched/stays.h"
#include "sched/syscalls.h"

/* Failures stick in the timeline. */
static int check(const struct sift_plotter *plotter)
{
	return plotter->timeline->failed ? sift_no_memory(plotter->pass->err) : plotter->watched;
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
static int take_stay(void *state, struct sift_pass *pass SIFT_UNUSED, const void *item)
{
	struct sift_timeline *timeline = state;
	const struct sift_stay *stay = item;
	struct sift_slice slice = {
		stay->start_ns,     stay->end_ns,
		SIFT_SLICE_RUNNING, .open = stay->open_at_start || stay->open_at_end,
		.cpu = stay->cpu,   .detail = stay->state == SIFT_ASLEEP ? 0 : stay->state
	};
	uint64_t start_ns = stay->start_ns, end_ns = stay->end_ns;

	if (!sift_id_set_has(&timeline->filter->cpus, stay->cpu) ||
	    !sift_filter_clip(timeline->filter, &start_ns, &end_ns))
		return 0;
	if (!stay->task) {
		slice.kind = SIFT_SLICE_IDLE;
		slice.detail = 0;
		if (stay->cpu >= 0)
			sift_timeline_add(timeline, sift_timeline_cpu(timeline, stay->cpu), SIFT_LANE_STATES,
			                  slice);
		return 0;
	}
	if (stay->is_selected)
		sift_timeline_add(timeline, sift_timeline_thread(timeline, stay->task), SIFT_LANE_STATES,
		                  slice);
	plot_on_cpu(timeline, stay->task, SIFT_LANE_STATES, slice);
	return 0;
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
	    !sift_timeline_selects(timeline, wait->task, wait->cpu, slice.start_ns, slice.end_ns))
		return;
	slice.frame = sift_timeline_frame(timeline, wait->stack.path);
	sift_timeline_add(timeline, sift_timeline_thread(timeline, wait->task), SIFT_LANE_STATES, slice);
}

static void plot_delay(struct sift_plotter *plotter, const struct sift_wait *wait)
{
	struct sift_timeline *timeline = plotter->timeline;
	struct sift_slice slice;

	if (!sift_timeline_selects(timeline, wait->task, wait->cpu, wait->readying.time, wait->end_ns))
		return;
	slice = sift_timeline_delay(timeline, wait);
	slice.open = sift_wait_is_unended(wait);
	sift_timeline_add(timeline, sift_timeline_thread(timeline, wait->task), SIFT_LANE_STATES, slice);
}

static void take_arrival(struct sift_plotter *plotter, const struct sift_event *event,
                         const struct sift_arrival *in)
{
	struct sift_timeline *timeline = plotter->timeline;
	struct sift_wait wait = { .task = in->task, .end_ns = event->time, .cpu = event->cpu };
	bool counts = sift_timeline_selects(timeline, in->task, event->cpu, event->time, event->time);

	timeline->switches += counts;
	if (in->verdict != SIFT_MEASURED)
		return;
	wait.readying = in->readying;
	if (plotter->latest.task == in->task && plotter->latest.end_ns == event->time)
		wait.waker_stack = plotter->latest.waker_stack;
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

static int take_event(void *state, struct sift_pass *pass SIFT_UNUSED, const struct sift_event *event)
{
	struct sift_plotter *plotter = state;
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
	return check(plotter);
}

static int take_wait(void *state, struct sift_pass *pass SIFT_UNUSED, const void *item)
{
	struct sift_plotter *plotter = state;
	const struct sift_wait *wait = item;

	plotter->latest = *wait;
	plot_absence(plotter, wait);
	if (sift_wait_is_unended(wait) && wait->readying.time)
		plot_delay(plotter, wait);
	return 0;
}

static void plot_sample(struct sift_plotter *plotter, const struct sift_hit *hit,
                        const struct sift_path *path)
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

static int take_sample(void *state, struct sift_pass *pass, const struct sift_hit *hit)
{
	struct sift_plotter *plotter = state;
	const struct sift_path *path;

	if (hit->attr->index >= plotter->is_drawn.len || !plotter->is_drawn.at[hit->attr->index])
		return 0;
	if (!(path = sift_sum_sample(pass, hit, hit->period)))
		return -1;
	if (!sift_vec_extend(&plotter->sampled, hit->attr->index + (size_t)1))
		return sift_no_memory(pass->err);
	plotter->sampled.at[hit->attr->index] = hit->attr;
	plot_sample(plotter, hit, path);
	return check(plotter);
}

/* The idle tasks of all CPUs are one thread, whose calls would overlap. */
static void plot_call(struct sift_plotter *plotter, const struct sift_call *call)
{
	struct sift_timeline *timeline = plotter->timeline;

	if (call->too_deep || !call->start_ns || call->task->tid <= 0 ||
	    !sift_timeline_selects(timeline, call->task, call->cpu, call->start_ns, call->end_ns))
		return;
	timeline->calls++;
	sift_timeline_add(timeline, sift_timeline_thread(timeline, call->task), SIFT_LANE_CALLS + call->depth,
	                  (struct sift_slice){ call->start_ns, call->end_ns, SIFT_SLICE_CALL, call->open,
	                                       .cpu = -1,
	                                       .frame = sift_timeline_frame(timeline, call->path) });
}

static void take_call(struct sift_call_watcher *watcher, const struct sift_call *call)
{
	struct sift_plotter *plotter = sift_container(watcher, struct sift_plotter, watcher);
	struct sift_sample_owner owner = { .task = call->task, .comm = call->task->comm };

	plot_call(plotter, call);
	if (!call->instructions || plotter->watched)
		return;
	plotter->has_instructions = true;
	plotter->watched = sift_paths_count(&plotter->pass->paths, owner, call->path,
	                                    (struct sift_weight){ call->instructions, call->instructions },
	                                    plotter->pass->err);
}

static void plot_trace_error(struct sift_plotter *plotter, const struct sift_pt_item *item)
{
	struct sift_timeline *timeline = plotter->timeline;

	if (item->time && sift_timeline_selects(timeline, item->task, item->cpu, item->time, item->time))
		sift_timeline_add(timeline, sift_timeline_thread(timeline, item->task), SIFT_LANE_GAPS,
		                  (struct sift_slice){ item->time, item->time, SIFT_SLICE_TRACE_ERROR,
		                                       .cpu = item->cpu, .detail = item->detail });
}

static int take_item(void *state, struct sift_pass *pass, const struct sift_pt_item *item, bool resumes)
{
	struct sift_plotter *plotter = state;

	if (item->kind == SIFT_PT_ERROR)
		plot_trace_error(plotter, item);
	if (item->kind == SIFT_PT_BRANCHES &&
	    sift_functions_feed(&plotter->functions, item, resumes, pass->err) < 0)
		return -1;
	return check(plotter);
}

/* A subsystem that is drawn as slices has so many events that their marks would hide all else. */
static bool is_drawn_as_sample(const struct sift_pass *pass, const struct sift_attr *attr)
{
	if (attr->tracepoint && !strcmp(attr->tracepoint->system, "sched") &&
	    sift_sched_find(pass->header, SIFT_SCHED_SWITCH))
		return false;
	return !attr->is_off_cpu && !sift_bind(sift_sched_bindings, attr).binding &&
	       !sift_spans_stand_for(pass, attr);
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct sift_plotter *plotter = state;

	plotter->pass = pass;
	plotter->timeline->filter = pass->filter;
	plotter->waits =
		sift_waits_listen(pass, take_wait, plotter,
	                          SIFT_WAITS_JUDGED | SIFT_WAITS_WITH_STACKS | SIFT_WAITS_WITH_WAKERS);
	if (!plotter->waits)
		return -1;
	sift_pass_listen(pass, &sift_stays_analysis, take_stay, plotter->timeline);
	sift_span_plotter_start(&plotter->spans, pass, plotter->timeline, plotter->waits);
	plotter->watcher = (struct sift_call_watcher){ take_call, &pass->paths, pass->stack.max_depth };
	plotter->functions =
		(struct sift_functions){ pass->stack.resolver, pass->filter, .watcher = &plotter->watcher };
	sift_vec_each(attr, &pass->header->attrs)
		if (!sift_vec_push(&plotter->is_drawn, is_drawn_as_sample(pass, *attr)))
			return sift_no_memory(pass->err);
	return 0;
}

static int finish(void *state, struct sift_pass *pass)
{
	struct sift_plotter *plotter = state;

	sift_functions_finish(&plotter->functions);
	if (check(plotter) < 0)
		return -1;
	return sift_timeline_finish(plotter->timeline, pass->header->health, pass->err);
}

/* A CPU's track has its tasks even if none is selected. */
static bool is_empty(const struct sift_timeline *timeline)
{
	for (size_t kind = SIFT_FIRST_SPAN_KIND; kind < SIFT_SLICE_KINDS; kind++)
		if (timeline->spans[kind])
			return false;
	return sift_filter_picks_tasks(timeline->filter) ? !timeline->active_threads : !timeline->added;
}

/* Says why something that the user may expect is not there. */
static void review(const void *state, struct sift_pass *pass)
{
	const struct sift_plotter *plotter = state;
	const struct sift_pt_config *config = pass->trace ? pass->trace->config : NULL;
	const struct sift_timeline *timeline = plotter->timeline;
	const struct sift_header *header = pass->header;

	if (config && sift_pt_hindrance(config))
		sift_pass_warn(pass, "%s was recorded with %s, so its calls cannot be followed", header->name,
		               sift_pt_hindrance(config));
	else if (config && !config->timed)
		sift_pass_warn(pass, "the trace in %s has no times, so its calls are not on the timeline",
		               header->name);
	sift_vec_each(event, &plotter->sampled)
		if (*event && !((*event)->sample_type & SIFT_SAMPLE_TIME))
			sift_pass_warn(pass,
			               "the %s samples in %s have no times, so they are not on the timeline; "
			               "record with `perf record -T`",
			               (*event)->name, header->name);
	if (timeline->switches && !pass->trace && !sift_sched_has_wakeups(header))
		sift_pass_warn(
			pass,
			"%s has no wakeups, so a sleep cannot be told from the delay after it; record with "
			"`perfsift record --sched`",
			header->name);
	if (plotter->spans.hidden)
		sift_pass_warn(pass,
		               "%s has spans that are not drawn (%" PRIu64
		               "), since a gap or a CPU that was not recorded "
		               "may hide an end, or two requests cannot be told apart",
		               header->name, plotter->spans.hidden);
	if (timeline->crowded)
		sift_pass_warn(
			pass,
			"more than %d spans overlap on one track, so the rest are merged in its last lane",
			SIFT_MOST_SPAN_LANES);
	if (is_empty(timeline))
		sift_pass_warn(
			pass, "the timeline is empty: %s has no timed samples, switches, spans or calls%s",
			header->name, sift_filter_is_set(timeline->filter) ? " that pass the filters" : "");
}

static void free_state(void *state)
{
	struct sift_plotter *plotter = state;

	sift_vec_free(&plotter->sampled);
	sift_vec_free(&plotter->is_drawn);
	sift_keyed_free(&plotter->spans.firsts);
	sift_functions_free(&plotter->functions);
}

const struct sift_analysis sift_timeline_analysis = {
	SIFT_NEEDS(&sift_waits_analysis, &sift_stays_analysis),
	SIFT_USES(&sift_syscalls_analysis, &sift_interrupts_analysis, &sift_block_analysis,
	          &sift_locks_analysis, &sift_vm_exits_analysis),
	.needs_branches = true,
	.start = start,
	.take_event = take_event,
	.take_sample = take_sample,
	.take_trace_item = take_item,
	.finish = finish,
	.review = review,
	.free = free_state,
};
