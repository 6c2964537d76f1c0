/* A pass's analyses and their lives. loop.c feeds them. */
#include "decode/pass/pass.h"

#include "decode/pass/engine.h"

static struct sift_stage *stage_of(const struct sift_pass *pass, const struct sift_analysis *analysis)
{
	for (size_t i = 0; i < pass->stage_count; i++)
		if (pass->stages[i].analysis == analysis)
			return (struct sift_stage *)&pass->stages[i];
	return NULL;
}

static struct sift_stage *add_stage(struct sift_pass *pass, const struct sift_analysis *analysis,
                                    bool is_needed)
{
	struct sift_stage *stage;

	for (const struct sift_analysis *const *other = analysis->needs; other && *other; other++)
		add_stage(pass, *other, is_needed);
	for (const struct sift_analysis *const *other = analysis->uses; other && *other; other++)
		add_stage(pass, *other, false);
	if (!(stage = stage_of(pass, analysis))) {
		assert(pass->stage_count < SIFT_MOST_ANALYSES);
		stage = &pass->stages[pass->stage_count++];
		stage->analysis = analysis;
	}
	stage->is_needed |= is_needed;
	return stage;
}

void sift_pass_add(struct sift_pass *pass, const struct sift_analysis *analysis, const void *options)
{
	struct sift_stage *stage = add_stage(pass, analysis, true);

	if (options)
		stage->options = options;
}

int sift_pass_connect(struct sift_pass *pass, struct sift_sink *sink)
{
	return sift_vec_push(&pass->sinks, sink) ? 0 : sift_no_memory(pass->err);
}

struct sift_sink *sift_pass_sink(const struct sift_pass *pass, const struct sift_table *table)
{
	sift_vec_each(sink, &pass->sinks)
		if ((*sink)->table == table)
			return *sink;
	return NULL;
}

void *sift_pass_state(const struct sift_pass *pass, const struct sift_analysis *analysis)
{
	const struct sift_stage *stage = stage_of(pass, analysis);

	return stage ? stage->state : NULL;
}

void sift_pass_listen(struct sift_pass *pass, const struct sift_analysis *analysis, sift_take_item *take,
                      void *state)
{
	sift_listeners *listeners = sift_pass_state(pass, analysis);

	if (listeners)
		sift_listen(listeners, take, state);
}

/* With a third thread on two cores, the kernel often wakes it on the core of the first. */
struct sift_workers *sift_pass_worker(struct sift_pass *pass)
{
	if (pass->origin->jobs < 2)
		return NULL;
	return pass->origin->jobs == 2 ? &pass->recording->worker : &pass->worker;
}

int sift_pass_use_symbols(struct sift_pass *pass)
{
	struct sift_symbol_options options = pass->origin->symbols;

	if (pass->stack.resolver)
		return 0;
	options.input = &pass->recording->input;
	pass->stack =
		(struct sift_stack){ sift_resolver_create(&pass->recording->header, &options, pass->err),
		                     pass->origin->max_depth, .inlines = pass->origin->inlines,
		                     .locates_calls = pass->by_address };
	pass->paths.by_address = pass->by_address;
	pass->sampler.resolver = pass->paths.sites.resolver = pass->stack.resolver;
	return pass->stack.resolver ? 0 : -1;
}

static bool is_off_cpu(const struct sift_attr *attr)
{
	return attr->is_off_cpu;
}

/* Samples can come after their task's end: deferred ones, those of a trace, and sums of waits. */
void sift_pass_retire(struct sift_pass *pass, struct sift_task *task, bool is_whole)
{
	bool has_space = pass->stack.resolver && (!task->leader || task->leader == task);

	if (has_space && (!is_whole || task->has_threads || pass->sampler.makes_hits || pass->trace ||
	                  sift_header_any_event(pass->header, is_off_cpu)))
		return;
	if (pass->stack.resolver)
		sift_resolver_forget(pass->stack.resolver, task);
	sift_tasks_retire(&pass->tasks, task);
}

static void append(struct sift_stage **takers, struct sift_stage *stage)
{
	while (*takers)
		takers++;
	*takers = stage;
}

static bool is_connected(const struct sift_pass *pass, const struct sift_analysis *analysis)
{
	sift_vec_each(sink, &pass->sinks)
		if (sift_analysis_has_table(analysis, (*sink)->table))
			return true;
	return false;
}

static int start_stage(struct sift_pass *pass, struct sift_stage *stage)
{
	const struct sift_analysis *analysis = stage->analysis;
	bool may_be_left_out = pass->leaves_out || !stage->is_needed;
	struct sift_error lack;

	if (sift_analysis_require(analysis, pass->header, may_be_left_out ? &lack : pass->err) < 0) {
		if (pass->explains && is_connected(pass, analysis))
			sift_pass_warn(pass, "%s", lack.text);
		return may_be_left_out ? 0 : -1;
	}
	stage->state = analysis->size ? sift_zalloc(1, analysis->size) : (void *)stage->options;
	if (analysis->size && !stage->state)
		return sift_no_memory(pass->err);
	stage->is_started = true;
	stage->binder.bindings = analysis->tracepoints;
	if (analysis->loop && !pass->event_takers)
		pass->loop = analysis->loop;
	if (analysis->take_event)
		pass->of_events[pass->event_takers++] =
			(struct sift_event_taker){ analysis->take_event, stage->state };
	if (analysis->take_record)
		append(pass->of_records, stage);
	if (analysis->take_sample || analysis->take_tracepoint)
		append(pass->of_samples, stage);
	if (analysis->take_trace_error)
		append(pass->of_errors, stage);
	if (analysis->take_trace_item)
		append(pass->of_items, stage);
	return analysis->start ? analysis->start(stage->state, pass, stage->options) : 0;
}

static int start(struct sift_pass *pass, bool single_pass)
{
	pass->recording = sift_origin_take(pass->origin, single_pass, pass->err);
	if (!pass->recording)
		return -1;
	pass->header = &pass->recording->header;
	pass->filter = &pass->origin->filter;
	pass->sampler = (struct sift_sampler){ pass->recording, pass->filter, .tasks = &pass->tasks };
	if (sift_pass_start_trace(pass) < 0)
		return -1;
	for (size_t i = 0; i < pass->stage_count; i++)
		if (start_stage(pass, &pass->stages[i]) < 0)
			return -1;
	pass->sampler.makes_hits = pass->of_samples[0];
	return 0;
}

int sift_pass_start(struct sift_pass *pass)
{
	return start(pass, false);
}

static int put_rows(struct sift_pass *pass, const struct sift_stage *stage, struct sift_sink *sink)
{
	if (!stage->is_started || !stage->analysis->put || sink->table->is_long ||
	    !sift_analysis_has_table(stage->analysis, sink->table))
		return 0;
	return stage->analysis->put(stage->state, pass, sink);
}

int sift_pass_put(struct sift_pass *pass, struct sift_sink *sink)
{
	for (size_t i = 0; sink && i < pass->stage_count; i++)
		if (put_rows(pass, &pass->stages[i], sink) < 0)
			return -1;
	return sink ? 0 : -1;
}

SIFT_COLD int sift_pass_finish(struct sift_pass *pass)
{
	pass->ended = true;
	for (struct sift_stage *stage = pass->stages; stage < pass->stages + pass->stage_count; stage++)
		if (stage->is_started && stage->analysis->finish &&
		    stage->analysis->finish(stage->state, pass) < 0)
			return -1;
	sift_vec_each(sink, &pass->sinks)
		if (sift_pass_put(pass, *sink) < 0)
			return -1;
	return 0;
}

/* Leaves the pass as it was before its start, but for the recording. */
static void clear(struct sift_pass *pass)
{
	if (pass->recording)
		sift_recording_halt(pass->recording);
	for (size_t i = pass->stage_count; i--;) {
		struct sift_stage *stage = &pass->stages[i];

		if (stage->is_started && stage->analysis->free)
			stage->analysis->free(stage->state);
		if (stage->analysis->size)
			sift_free(stage->state);
		sift_binder_free(&stage->binder);
		*stage = (struct sift_stage){ stage->analysis, .options = stage->options,
			                      .is_needed = stage->is_needed };
	}
	sift_workers_stop(&pass->worker);
	sift_paths_free(&pass->paths);
	sift_user_stacks_free(&pass->user_stacks);
	sift_sampler_free(&pass->sampler);
	sift_stack_free(&pass->stack);
	sift_resolver_free(pass->stack.resolver);
	sift_tasks_free(&pass->tasks);
}

static void prepare_restart(struct sift_pass *pass)
{
	struct sift_pass fresh = { pass->origin,        pass->err,
		                   pass->leaves_out,    pass->explains,
		                   pass->wants_symbols, pass->ignores_trace,
		                   pass->by_address,    .stage_count = pass->stage_count,
		                   .sinks = pass->sinks };

	clear(pass);
	sift_origin_discard(pass->origin, pass->recording);
	memcpy(fresh.stages, pass->stages, sizeof fresh.stages);
	*pass = fresh;
	pass->err->code = SIFT_OK;
}

static bool is_restartable(const struct sift_pass *pass)
{
	for (size_t i = 0; i < pass->stage_count; i++)
		if (!pass->stages[i].analysis->is_restartable)
			return false;
	return !pass->sinks.len;
}

static int read_all(struct sift_pass *pass)
{
	return start(pass, is_restartable(pass)) < 0 ? -1 : sift_pass_advance(pass, SIFT_TO_THE_END);
}

int sift_pass_run(struct sift_pass *pass)
{
	int rc = read_all(pass);

	if (!rc || pass->err->code != SIFT_OUT_OF_ORDER)
		return rc;
	prepare_restart(pass);
	return read_all(pass);
}

/* Whether times are sure to ascend: no event can come late, and no sample lacks its time. */
static bool is_in_order(const struct sift_pass *pass)
{
	sift_vec_each(attr, &pass->header->attrs)
		if (!((*attr)->sample_type & SIFT_SAMPLE_TIME) || (*attr)->is_off_cpu)
			return false;
	return sift_recording_is_exact(pass->recording) && !pass->trace;
}

uint64_t sift_pass_floor(const struct sift_pass *pass, const struct sift_column *column)
{
	uint64_t time = pass->recording->event.time;

	if (column->floor == SIFT_FLOOR_NONE || pass->sampler.deferrals.held_bytes)
		return 0;
	if (column->floor == SIFT_FLOOR_SAMPLE)
		return pass->sampler.hit.number;
	if (!is_in_order(pass))
		return 0;
	for (const struct sift_stage *stage = pass->stages; stage < pass->stages + pass->stage_count; stage++)
		if (column->floor == SIFT_FLOOR_START && stage->is_started && stage->analysis->open_since)
			time = sift_min(time, stage->analysis->open_since(stage->state));
	return time;
}

void sift_pass_free(struct sift_pass *pass)
{
	clear(pass);
	if (pass->recording)
		sift_origin_give_back(pass->origin, pass->recording);
	sift_vec_free(&pass->sinks);
}

void sift_pass_review(struct sift_pass *pass)
{
	if (pass->is_reviewed)
		return;
	pass->is_reviewed = true;
	sift_recording_halt(pass->recording);
	for (const struct sift_stage *stage = pass->stages; stage < pass->stages + pass->stage_count; stage++)
		if (stage->is_started && stage->analysis->review)
			stage->analysis->review(stage->state, pass);
	if (!pass->stack.resolver || pass->origin->has_advised)
		return;
	pass->origin->has_advised = true;
	if (pass->trace)
		sift_pass_review_trace(pass);
	sift_advise_on_symbols(pass);
	sift_advise_on_stacks(pass);
}

int sift_pass_close(struct sift_pass *pass, int rc)
{
	if (!rc && pass->recording)
		sift_pass_review(pass);
	sift_pass_free(pass);
	return rc;
}
