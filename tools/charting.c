#include "tools/charting.h"

#include "export/formats/flame/samples.h"
#include "export/formats/flame/waits.h"
#include "export/formats/timeline/plotter.h"
#include "tools/itrace.h"
#include "tools/waiting.h"
#include "tools/warnings.h"

struct reading {
	struct sift_session *session;
	struct sift_chart *chart;
	struct sift_waiting waiting;
	struct sift_plotter plotter;
	struct sift_functions functions;
	struct sift_call_watcher watcher;
	int watched; /* -1 once the watcher has failed */

	bool with_flames;
	SIFT_VEC(struct sift_flame_samples) samples; /* by event */
	struct sift_flame_samples instructions;
	struct sift_wait_summary waits;
};

/* The scheduler's events and off-CPU samples are drawn as what they mean. */
static bool is_drawn_as_sample(const struct sift_attr *attr)
{
	return !attr->is_off_cpu && sift_sched_format_of(attr).kind == SIFT_SCHED_OTHER;
}

static int take_hit(struct reading *reading, struct sift_error *err)
{
	struct sift_profiling *profiling = &reading->waiting.profiling;
	const struct sift_hit *hit = &profiling->sampler.hit;
	const struct sift_path *path;

	if (sift_stack_read_or_ip(&profiling->stack, hit, err) < 0)
		return -1;
	if (!(path = sift_paths_add(&reading->waiting.paths, &profiling->stack)) ||
	    !sift_vec_extend(&reading->samples, hit->attr->index + (size_t)1))
		return sift_no_memory(err);
	sift_plot_sample(&reading->plotter, hit, path);
	reading->samples.at[hit->attr->index].event = hit->attr;
	return reading->with_flames
	               ? sift_flame_samples_add(&reading->samples.at[hit->attr->index],
	                                        sift_flame_sum_of(hit, path, profiling->stack.cut_short), err)
	               : 0;
}

static int take_event(struct reading *reading, struct sift_error *err)
{
	struct sift_waiting *waiting = &reading->waiting;
	const struct sift_event *event = &reading->session->recording->event;

	/* Their addresses would be looked up for nothing, and their symbols be missed. */
	if (waiting->step.kind != SIFT_SCHED_OTHER ||
	    (waiting->profiling.sampler.sample && !is_drawn_as_sample(event->attr)))
		sift_sampler_drop_hits(&waiting->profiling.sampler);
	if (waiting->at_end)
		sift_plot_open_wait(&reading->plotter);
	else
		sift_plot_event(&reading->plotter, event, &waiting->step);
	for (size_t i = 0; reading->with_flames && i < waiting->waits.ended_count; i++) {
		struct sift_wait *wait = &waiting->waits.ended[i];

		if (sift_wait_select(&waiting->selection, wait) &&
		    sift_filter_identity(&reading->session->filter, wait->task) &&
		    sift_wait_summary_add(&reading->waits, wait, err) < 0)
			return -1;
	}
	return 0;
}

static void take_call(struct sift_call_watcher *watcher, const struct sift_call *call)
{
	struct reading *reading = sift_container(watcher, struct reading, watcher);
	struct sift_flame_sum sum = { call->task, call->task->comm, call->path,
		                      .amount = { call->instructions, call->instructions } };

	sift_plot_call(&reading->plotter, call);
	if (reading->with_flames && call->instructions && !reading->watched)
		reading->watched =
			sift_flame_samples_add(&reading->instructions, sum, &reading->session->err);
}

static int take_item(struct reading *reading, struct sift_error *err)
{
	const struct sift_sampler *sampler = &reading->waiting.profiling.sampler;
	const struct sift_pt_item *item = sift_synth_item(sampler->synth);

	if (item->kind == SIFT_PT_ERROR)
		sift_plot_trace_error(&reading->plotter, item);
	if (item->kind == SIFT_PT_BRANCHES &&
	    sift_functions_feed(&reading->functions, item, sampler->hit.traced.resumes, err) < 0)
		return -1;
	return reading->watched;
}

static int take_all(struct reading *reading, struct sift_error *err)
{
	const struct sift_sampler *sampler = &reading->waiting.profiling.sampler;
	int rc;

	while ((rc = sift_waiting_next(&reading->waiting, err)) > 0) {
		if (rc == SIFT_SAMPLED_EVENT)
			rc = take_event(reading, err);
		else if (rc == SIFT_SAMPLED_ITEM)
			rc = take_item(reading, err);
		else if (is_drawn_as_sample(sampler->hit.attr))
			rc = take_hit(reading, err);
		if (rc < 0 || reading->chart->timeline.failed)
			return rc < 0 ? -1 : sift_no_memory(err);
	}
	if (rc < 0)
		return -1;
	sift_functions_finish(&reading->functions);
	sift_plot_open_slices(&reading->plotter);
	return reading->watched;
}

static int start(struct reading *reading)
{
	struct sift_session *session = reading->session;
	struct sift_waiting *waiting = &reading->waiting;
	struct sift_profiling *profiling = &waiting->profiling;
	struct sift_itrace itrace = { .branches = true, .wants_items = true };

	if (sift_waiting_open(waiting, session, NULL,
	                      SIFT_NEEDS_STACKS | SIFT_NEEDS_WAKERS | SIFT_NEEDS_NO_WAITS) < 0 ||
	    sift_itrace_start(profiling, session, &itrace) < 0)
		return -1;
	profiling->sampler.skips_hits = false;
	reading->plotter = (struct sift_plotter){ &reading->chart->timeline, .waits = &waiting->waits };
	reading->watcher =
		(struct sift_call_watcher){ take_call, &waiting->paths, profiling->stack.max_depth };
	reading->functions = (struct sift_functions){ profiling->sampler.resolver, &session->filter,
		                                      .watcher = &reading->watcher };
	reading->waits.keys = 1 << SIFT_WAITS_BY_TASK | 1 << SIFT_WAITS_BY_NAME | 1 << SIFT_WAITS_BY_STACK;
	return 0;
}

/* Of @samples, or if that is NULL of the waits. */
static int add_flame(struct reading *reading, struct sift_flame model,
                     const struct sift_flame_samples *samples)
{
	struct sift_error *err = &reading->session->err;
	struct sift_chart *chart = reading->chart;
	struct sift_flame *flame;

	if (samples ? !samples->sums.len
	            : !reading->waits.has_stacks || !sift_sums_at_least_ns(&reading->waits.total.sums))
		return 0;
	model.title = model.event;
	if (!sift_vec_push(&chart->flames, model))
		return sift_no_memory(err);
	flame = &chart->flames.at[chart->flames.len - 1];
	if ((samples ? sift_flame_samples_pour(samples, flame, SIFT_FLAME_MAIN, err)
	             : sift_flame_pour_waits(&reading->waits, flame, SIFT_FLAME_MAIN, false, err)) < 0)
		return -1;
	return sift_flame_finish(flame, err);
}

static int add_flames(struct reading *reading)
{
	struct sift_session *session = reading->session;
	struct sift_flame off_cpu = { .event = "off-CPU time", .unit = SIFT_FLAME_NANOSECONDS };

	if (add_flame(reading, (struct sift_flame){ .event = "Intel PT", .sample_noun = "instruction" },
	              &reading->instructions) < 0)
		return -1;
	sift_vec_each(samples, &reading->samples)
		if (samples->event &&
		    add_flame(reading,
		              (struct sift_flame){ .event = samples->event->name,
		                                   .sample_noun = "sample",
		                                   .unit = sift_attr_is_clock(samples->event)
		                                                   ? SIFT_FLAME_NANOSECONDS
		                                                   : SIFT_FLAME_EVENTS },
		              samples) < 0)
			return -1;
	if (sift_wait_summary_finish(&reading->waits, &session->filter, &session->err) < 0)
		return -1;
	off_cpu.sample_noun = reading->waits.total.sums.accumulations ? "sample" : "wait";
	return add_flame(reading, off_cpu, NULL);
}

/* Says why something that the user may expect is not there. */
static void review(const struct reading *reading)
{
	const struct sift_synth *synth = reading->waiting.profiling.sampler.synth;
	const struct sift_pt_config *config = synth ? sift_synth_config(synth) : NULL;
	const struct sift_timeline *timeline = &reading->chart->timeline;
	const struct sift_header *header = &reading->session->recording->header;
	struct sift_console *console = &reading->session->console;

	if (config && (!config->has_branches || !config->has_tnt))
		sift_warn(console, "%s was recorded with %s, so its calls cannot be followed", header->name,
		          config->has_branches ? "notnt" : "branch=0");
	else if (config && !config->timed)
		sift_warn(console, "the trace in %s has no times, so its calls are not on the timeline",
		          header->name);
	sift_vec_each(samples, &reading->samples)
		if (samples->event && !(samples->event->sample_type & SIFT_SAMPLE_TIME))
			sift_warn(console,
			          "the %s samples in %s have no times, so they are not on the timeline; "
			          "record with `perf record -T`",
			          samples->event->name, header->name);
	if (timeline->switches && !synth && !sift_sched_find(header, SIFT_SCHED_WAKEUP))
		sift_warn(console,
		          "%s has no wakeups, so a sleep cannot be told from the delay after it; record with "
		          "`perfsift record --sched`",
		          header->name);
	if (!timeline->added)
		sift_warn(console, "the timeline is empty: %s has no timed samples, switches or calls%s",
		          header->name, sift_filter_is_set(timeline->filter) ? " that pass the filters" : "");
}

int sift_chart_read(struct sift_chart *chart, struct sift_session *session, bool with_flames)
{
	struct reading reading = { session, chart, .with_flames = with_flames };
	int rc = -1;

	if (start(&reading) == 0 && take_all(&reading, &session->err) == 0 && add_flames(&reading) == 0)
		rc = sift_timeline_finish(&chart->timeline, &session->recording->health, &session->err);
	if (!rc)
		review(&reading);
	sift_vec_each(samples, &reading.samples)
		sift_flame_samples_free(samples);
	sift_vec_free(&reading.samples);
	sift_flame_samples_free(&reading.instructions);
	sift_wait_summary_free(&reading.waits);
	sift_functions_free(&reading.functions);
	sift_plotter_free(&reading.plotter);
	return sift_waiting_close(&reading.waiting, session, rc);
}

void sift_chart_free(struct sift_chart *chart)
{
	sift_timeline_free(&chart->timeline);
	sift_vec_each(flame, &chart->flames)
		sift_flame_free(flame);
	sift_vec_free(&chart->flames);
}
