#include "export/formats/timeline/chart.h"

#include "decode/analyses/pt.h"
#include "decode/analyses/stack_sums.h"
#include "export/formats/flame/waits.h"
#include "export/formats/timeline/plotter.h"
#include "offcpu/offcpu.h"

struct reading {
	struct sift_chart *chart;
	struct sift_pass *pass;
	struct sift_plotter plotter;
	struct sift_functions functions;
	struct sift_call_watcher watcher;
	int watched; /* -1 once the watcher has failed */

	bool with_flames;
	SIFT_VEC(bool) is_drawn;                    /* by event */
	SIFT_VEC(const struct sift_attr *) sampled; /* likewise; NULL until it has a sample */
	bool has_instructions;
};

/* The scheduler's events and off-CPU samples are drawn as what they mean. */
static bool is_drawn_as_sample(const struct sift_attr *attr)
{
	return !attr->is_off_cpu && sift_sched_kind_of(attr) == SIFT_SCHED_OTHER;
}

static int check(const struct reading *reading)
{
	return reading->chart->timeline.failed ? sift_no_memory(reading->pass->err) : reading->watched;
}

static int take_sample(void *state, struct sift_pass *pass, const struct sift_hit *hit)
{
	struct reading *reading = state;
	const struct sift_path *path;

	if (hit->attr->index >= reading->is_drawn.len || !reading->is_drawn.at[hit->attr->index])
		return 0;
	if (!(path = sift_sum_sample(pass, hit, hit->period)))
		return -1;
	if (!sift_vec_extend(&reading->sampled, hit->attr->index + (size_t)1))
		return sift_no_memory(pass->err);
	reading->sampled.at[hit->attr->index] = hit->attr;
	sift_plot_sample(&reading->plotter, hit, path);
	return check(reading);
}

static int take_event(void *state, struct sift_pass *pass SIFT_UNUSED, const struct sift_event *event)
{
	struct reading *reading = state;

	sift_plot_event(&reading->plotter, event);
	return check(reading);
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
	struct reading *reading = sift_container(watcher, struct reading, watcher);
	struct sift_sample_owner owner = { .task = call->task, .comm = call->task->comm };

	sift_plot_call(&reading->plotter, call);
	if (!call->instructions || reading->watched)
		return;
	reading->has_instructions = true;
	reading->watched = sift_paths_count(&reading->pass->paths, owner, call->path,
	                                    (struct sift_weight){ call->instructions, call->instructions },
	                                    reading->pass->err);
}

static int take_item(void *state, struct sift_pass *pass, const struct sift_pt_item *item, bool resumes)
{
	struct reading *reading = state;

	if (item->kind == SIFT_PT_ERROR)
		sift_plot_trace_error(&reading->plotter, item);
	if (item->kind == SIFT_PT_BRANCHES &&
	    sift_functions_feed(&reading->functions, item, resumes, pass->err) < 0)
		return -1;
	return check(reading);
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct reading *reading = state;

	reading->pass = pass;
	reading->chart->timeline.filter = pass->filter;
	reading->plotter.timeline = &reading->chart->timeline;
	reading->plotter.waits =
		sift_waits_listen(pass, (struct sift_listener){ take_wait, &reading->plotter },
	                          SIFT_WAITS_JUDGED | SIFT_WAITS_WITH_STACKS);
	if (!reading->plotter.waits ||
	    sift_stays_listen(pass, (struct sift_listener){ take_stay, &reading->plotter }) < 0)
		return -1;
	reading->watcher = (struct sift_call_watcher){ take_call, &pass->paths, pass->stack.max_depth };
	reading->functions =
		(struct sift_functions){ pass->stack.resolver, pass->filter, .watcher = &reading->watcher };
	sift_vec_each(attr, &pass->header->attrs)
		if (!sift_vec_push(&reading->is_drawn, is_drawn_as_sample(*attr)))
			return sift_no_memory(pass->err);
	return 0;
}

/* Of the @waits, or if that is NULL of the samples of @event. */
static int add_flame(struct reading *reading, struct sift_flame model, const struct sift_attr *event,
                     const struct sift_wait_summary *waits)
{
	struct sift_error *err = reading->pass->err;
	struct sift_chart *chart = reading->chart;
	struct sift_flame *flame;

	if (!reading->with_flames ||
	    (waits && (!waits->has_stacks || !sift_sums_at_least_ns(&waits->total.sums))))
		return 0;
	model.title = model.event;
	if (!sift_vec_push(&chart->flames, model))
		return sift_no_memory(err);
	flame = &chart->flames.at[chart->flames.len - 1];
	if ((!waits ? sift_flame_add_samples(flame, SIFT_FLAME_MAIN, &reading->pass->paths, event, err)
	            : sift_flame_pour_waits(waits, flame, SIFT_FLAME_MAIN, false, err)) < 0)
		return -1;
	return sift_flame_finish(flame, err);
}

static int add_flames(struct reading *reading)
{
	const struct sift_offcpu *offcpu = sift_pass_state(reading->pass, &sift_offcpu_analysis);
	struct sift_flame off_cpu = { .event = "off-CPU time", .unit = SIFT_FLAME_NANOSECONDS };

	if (reading->has_instructions &&
	    add_flame(reading, (struct sift_flame){ .event = "Intel PT", .sample_noun = "instruction" }, NULL,
	              NULL) < 0)
		return -1;
	sift_vec_each(event, &reading->sampled)
		if (*event &&
		    add_flame(reading,
		              (struct sift_flame){ .event = (*event)->name,
		                                   .sample_noun = "sample",
		                                   .unit = sift_attr_is_clock(*event) ? SIFT_FLAME_NANOSECONDS
		                                                                      : SIFT_FLAME_EVENTS },
		              *event, NULL) < 0)
			return -1;
	if (!offcpu)
		return 0;
	off_cpu.sample_noun = offcpu->summary.total.sums.accumulations ? "sample" : "wait";
	return add_flame(reading, off_cpu, NULL, &offcpu->summary);
}

static int finish(void *state, struct sift_pass *pass)
{
	struct reading *reading = state;

	sift_functions_finish(&reading->functions);
	if (check(reading) < 0 || add_flames(reading) < 0)
		return -1;
	return sift_timeline_finish(&reading->chart->timeline, pass->header->health, pass->err);
}

/* Says why something that the user may expect is not there. */
static void review(const void *state, struct sift_pass *pass)
{
	const struct reading *reading = state;
	const struct sift_pt_config *config = pass->trace ? pass->trace->config : NULL;
	const struct sift_timeline *timeline = &reading->chart->timeline;
	const struct sift_header *header = pass->header;

	if (config && sift_pt_hindrance(config))
		sift_pass_warn(pass, "%s was recorded with %s, so its calls cannot be followed", header->name,
		               sift_pt_hindrance(config));
	else if (config && !config->timed)
		sift_pass_warn(pass, "the trace in %s has no times, so its calls are not on the timeline",
		               header->name);
	sift_vec_each(event, &reading->sampled)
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
	if (sift_filter_picks_tasks(timeline->filter) ? !timeline->active_threads : !timeline->added)
		sift_pass_warn(pass, "the timeline is empty: %s has no timed samples, switches or calls%s",
		               header->name,
		               sift_filter_is_set(timeline->filter) ? " that pass the filters" : "");
}

static void free_state(void *state)
{
	struct reading *reading = state;

	sift_vec_free(&reading->sampled);
	sift_vec_free(&reading->is_drawn);
	sift_functions_free(&reading->functions);
}

static const struct sift_analysis drawing = {
	SIFT_NEEDS(&sift_waits_analysis, &sift_stays_analysis),
	.needs_branches = true,
	.start = start,
	.take_event = take_event,
	.take_sample = take_sample,
	.take_trace_item = take_item,
	.finish = finish,
	.review = review,
	.free = free_state,
};

int sift_chart_read(struct sift_chart *chart, struct sift_origin *origin, bool with_flames,
                    struct sift_error *err)
{
	static const struct sift_wait_options waits = { .prefers_sched = true };
	static const struct sift_offcpu_options sums = { .keys = SIFT_FLAME_WAIT_KEYS };
	struct reading reading = { chart, .with_flames = with_flames };
	struct sift_pass pass = { origin, err, .leaves_out = true };

	sift_pass_add(&pass, &sift_waits_analysis, &waits);
	if (with_flames)
		sift_pass_add(&pass, &sift_offcpu_analysis, &sums);
	sift_pass_add(&pass, &drawing, &reading);
	return sift_pass_close(&pass, sift_pass_run(&pass));
}

void sift_chart_free(struct sift_chart *chart)
{
	sift_timeline_free(&chart->timeline);
	sift_vec_each(flame, &chart->flames)
		sift_flame_free(flame);
	sift_vec_free(&chart->flames);
}
