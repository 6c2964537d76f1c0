#include "offcpu/timeline/analysis.h"

#include <inttypes.h>

#include "decode/analyses/pt.h"
#include "decode/analyses/stack_sums.h"
#include "decode/spans/block.h"
#include "decode/spans/interrupts.h"
#include "decode/spans/vm_exits.h"
#include "offcpu/locks/locks.h"
#include "sched/syscalls.h"

/* A subsystem that is drawn as slices has so many events that their marks would hide all else. */
static bool is_drawn_as_sample(const struct sift_pass *pass, const struct sift_attr *attr)
{
	if (attr->tracepoint && !strcmp(attr->tracepoint->system, "sched") &&
	    sift_sched_find(pass->header, SIFT_SCHED_SWITCH))
		return false;
	return !attr->is_off_cpu && sift_sched_kind_of(attr) == SIFT_SCHED_OTHER &&
	       !sift_spans_stand_for(pass, attr);
}

static int check(const struct sift_timeline_builder *builder)
{
	return builder->plotter.timeline->failed ? sift_no_memory(builder->pass->err) : builder->watched;
}

static int take_sample(void *state, struct sift_pass *pass, const struct sift_hit *hit)
{
	struct sift_timeline_builder *builder = state;
	const struct sift_path *path;

	if (hit->attr->index >= builder->is_drawn.len || !builder->is_drawn.at[hit->attr->index])
		return 0;
	if (!(path = sift_sum_sample(pass, hit, hit->period)))
		return -1;
	if (!sift_vec_extend(&builder->sampled, hit->attr->index + (size_t)1))
		return sift_no_memory(pass->err);
	builder->sampled.at[hit->attr->index] = hit->attr;
	sift_plot_sample(&builder->plotter, hit, path);
	return check(builder);
}

static int take_event(void *state, struct sift_pass *pass SIFT_UNUSED, const struct sift_event *event)
{
	struct sift_timeline_builder *builder = state;

	sift_plot_event(&builder->plotter, event);
	return check(builder);
}

static int take_stay(void *plotter, struct sift_pass *pass SIFT_UNUSED, const void *stay)
{
	sift_plot_stay(plotter, stay);
	return 0;
}

static int take_wait(void *plotter, struct sift_pass *pass SIFT_UNUSED, const void *wait)
{
	sift_plot_wait(plotter, wait);
	return 0;
}

static void take_call(struct sift_call_watcher *watcher, const struct sift_call *call)
{
	struct sift_timeline_builder *builder =
		sift_container(watcher, struct sift_timeline_builder, watcher);
	struct sift_sample_owner owner = { .task = call->task, .comm = call->task->comm };

	sift_plot_call(&builder->plotter, call);
	if (!call->instructions || builder->watched)
		return;
	builder->has_instructions = true;
	builder->watched = sift_paths_count(&builder->pass->paths, owner, call->path,
	                                    (struct sift_weight){ call->instructions, call->instructions },
	                                    builder->pass->err);
}

static int take_item(void *state, struct sift_pass *pass, const struct sift_pt_item *item, bool resumes)
{
	struct sift_timeline_builder *builder = state;

	if (item->kind == SIFT_PT_ERROR)
		sift_plot_trace_error(&builder->plotter, item);
	if (item->kind == SIFT_PT_BRANCHES &&
	    sift_functions_feed(&builder->functions, item, resumes, pass->err) < 0)
		return -1;
	return check(builder);
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct sift_timeline_builder *builder = state;

	builder->pass = pass;
	builder->plotter.timeline->filter = pass->filter;
	builder->plotter.waits =
		sift_waits_listen(pass, (struct sift_listener){ take_wait, &builder->plotter },
	                          SIFT_WAITS_JUDGED | SIFT_WAITS_WITH_STACKS | SIFT_WAITS_WITH_WAKERS);
	if (!builder->plotter.waits ||
	    sift_stays_listen(pass, (struct sift_listener){ take_stay, &builder->plotter }) < 0 ||
	    sift_span_plotter_start(&builder->spans, pass, builder->plotter.timeline,
	                            builder->plotter.waits) < 0)
		return -1;
	builder->watcher = (struct sift_call_watcher){ take_call, &pass->paths, pass->stack.max_depth };
	builder->functions =
		(struct sift_functions){ pass->stack.resolver, pass->filter, .watcher = &builder->watcher };
	sift_vec_each(attr, &pass->header->attrs)
		if (!sift_vec_push(&builder->is_drawn, is_drawn_as_sample(pass, *attr)))
			return sift_no_memory(pass->err);
	return 0;
}

static int finish(void *state, struct sift_pass *pass)
{
	struct sift_timeline_builder *builder = state;

	sift_functions_finish(&builder->functions);
	if (check(builder) < 0)
		return -1;
	return sift_timeline_finish(builder->plotter.timeline, pass->header->health, pass->err);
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
	const struct sift_timeline_builder *builder = state;
	const struct sift_pt_config *config = pass->trace ? pass->trace->config : NULL;
	const struct sift_timeline *timeline = builder->plotter.timeline;
	const struct sift_header *header = pass->header;

	if (config && sift_pt_hindrance(config))
		sift_pass_warn(pass, "%s was recorded with %s, so its calls cannot be followed", header->name,
		               sift_pt_hindrance(config));
	else if (config && !config->timed)
		sift_pass_warn(pass, "the trace in %s has no times, so its calls are not on the timeline",
		               header->name);
	sift_vec_each(event, &builder->sampled)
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
	if (builder->spans.hidden)
		sift_pass_warn(pass,
		               "%s has spans that are not drawn (%" PRIu64
		               "), since a gap or a CPU that was not recorded "
		               "may hide an end, or two requests cannot be told apart",
		               header->name, builder->spans.hidden);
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
	struct sift_timeline_builder *builder = state;

	sift_vec_free(&builder->sampled);
	sift_vec_free(&builder->is_drawn);
	sift_span_plotter_free(&builder->spans);
	sift_functions_free(&builder->functions);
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
