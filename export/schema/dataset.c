#include "export/schema/dataset.h"

#include "decode/pt/synth/faults.h"
#include "export/tables/columns.h"
#include "export/tables/sched_cells.h"
#include "export/tables/summary.h"

/* Whether an early stop is safe: no event is out of order, nor a sample without a time. */
static bool is_in_order(const struct sift_sampler *sampler)
{
	sift_vec_each(attr, &sampler->recording->header.attrs)
		if (!((*attr)->sample_type & SIFT_SAMPLE_TIME) || (*attr)->is_off_cpu)
			return false;
	return sift_recording_is_exact(sampler->recording) && !sampler->synth;
}

static bool has_rows_of_samples(const struct sift_dataset *dataset)
{
	for (size_t id = SIFT_BRANCH_STACKS; id < dataset->schema->tables.len; id++)
		if (dataset->sinks[id])
			return true;
	return false;
}

int sift_dataset_begin(struct sift_dataset *dataset, struct sift_error *err)
{
	struct sift_sampler *sampler = dataset->sampler;
	const struct sift_header *header = &sampler->recording->header;
	bool pairs_calls = sampler->synth && sift_itrace_pairs_calls(sift_synth_itrace(sampler->synth));
	/* comms tells which programs have calls. */
	struct sift_stack *stack =
		dataset->wants_symbols || (pairs_calls && dataset->sinks[SIFT_COMMS]) ? dataset->stack : NULL;

	sampler->wants_events = sampler->wants_errors = true;
	sampler->skips_locations = !stack;
	sampler->glances = !sampler->synth;
	dataset->in_order = is_in_order(sampler);
	dataset->recording = sampler->recording;
	dataset->filter = sampler->filter;
	dataset->sched = sift_sched_start(&sampler->tasks, header);
	dataset->latency = (struct sift_latency){ .filter = dataset->filter };
	dataset->perf = (struct sift_perf_rows){ dataset->sinks, header, &sampler->tasks, stack,
		                                 .pairs_calls = pairs_calls };
	dataset->waits = (struct sift_waits){ sift_source_for(header), &dataset->sched, stack,
		                              .paths = &dataset->perf.code.paths };
	/* Waits add to the stacks and the tasks, and so bear on their ids. */
	dataset->follows_waits = stack || dataset->sinks[SIFT_OFFCPU] || dataset->sinks[SIFT_TASKS] ||
	                         dataset->waits.source == SIFT_SOURCE_BPF;
	sampler->skips_hits = !stack && !has_rows_of_samples(dataset);
	dataset->selection.filter = dataset->filter;
	return sift_perf_rows_begin(&dataset->perf, err);
}

/* A task that the filter takes now may be called otherwise at the end, but its rows still refer to it. */
static int select_task(struct sift_dataset *dataset, const struct sift_task *task, struct sift_error *err)
{
	if (!sift_filter_task(dataset->filter, task))
		return 0;
	if (!sift_vec_extend(&dataset->selected, task->index + (size_t)1))
		return sift_no_memory(err);
	dataset->selected.at[task->index] = true;
	return 1;
}

static int put_slice(struct sift_dataset *dataset, const struct sift_event *event,
                     const struct sift_departure *out, struct sift_error *err)
{
	uint64_t start_ns = out->arrived_ns, end_ns = event->time;
	int rc;

	if (!out->task || !start_ns || !sift_filter_clip(dataset->filter, &start_ns, &end_ns))
		return 0;
	if ((rc = select_task(dataset, out->task, err)) <= 0)
		return rc;
	return SIFT_ROW(dataset->sinks[SIFT_SCHED_SLICES], err, sift_task_id(out->task),
	                sift_int(out->task->tid), sift_id(event->cpu), sift_uint(start_ns),
	                sift_uint(end_ns - start_ns), sift_prio(out->prio), sift_state_value(&out->state));
}

static int put_delay(struct sift_dataset *dataset, const struct sift_event *event,
                     const struct sift_arrival *in, struct sift_error *err)
{
	const struct sift_readying *readying = &in->readying;
	int rc;

	if (!in->task || in->verdict != SIFT_MEASURED || !sift_filter_time(dataset->filter, event->time))
		return 0;
	if ((rc = select_task(dataset, in->task, err)) <= 0)
		return rc;
	return SIFT_ROW(dataset->sinks[SIFT_SCHED_DELAYS], err, sift_task_id(in->task),
	                sift_int(in->task->tid), sift_id(event->cpu), sift_uint(readying->time),
	                sift_uint(event->time - readying->time), sift_prio(in->prio),
	                sift_string(sift_cause_name(readying->cause)),
	                sift_string(sift_waker_kind_name(readying->waker_kind)),
	                sift_if(readying->waker, sift_int(readying->waker->tid)));
}

static SIFT_APART int put_wait(struct sift_dataset *dataset, struct sift_wait *wait, struct sift_error *err)
{
	const struct sift_readying *readying = &wait->readying;
	uint64_t path_id;
	int rc;

	if (!sift_wait_is_counted(wait) || !sift_wait_select(&dataset->selection, wait))
		return 0;
	if ((rc = select_task(dataset, wait->task, err)) <= 0)
		return rc;
	if (sift_code_rows_use_path(&dataset->perf.code, wait->stack.path, &path_id, err) < 0)
		return -1;
	return SIFT_ROW(dataset->sinks[SIFT_OFFCPU], err, sift_task_id(wait->task), sift_int(wait->task->tid),
	                sift_if(wait->kind == SIFT_WAIT_WHOLE, sift_uint(wait->start_ns)),
	                sift_uint(sift_wait_length(wait)),
	                sift_if(readying->time, sift_uint(sift_wait_blocked_ns(wait))),
	                sift_if(readying->time, sift_uint(sift_wait_runnable_ns(wait))),
	                sift_state_value(&wait->state),
	                sift_string(sift_waker_kind_name(readying->waker_kind)), sift_tid_of(readying->waker),
	                sift_if(path_id, sift_uint(path_id)));
}

static int follow_scheduler(struct sift_dataset *dataset, const struct sift_event *event,
                            struct sift_error *err)
{
	struct sift_sched_step step;

	if (sift_sched_feed(&dataset->sched, event, &step, err) < 0 ||
	    (dataset->sinks[SIFT_TASKS] && sift_latency_feed(&dataset->latency, event, &step, err) < 0))
		return -1;
	if (dataset->follows_waits && sift_waits_feed(&dataset->waits, event, &step, err) < 0)
		return -1;
	for (size_t i = 0; i < dataset->waits.ended_count; i++)
		if (put_wait(dataset, &dataset->waits.ended[i], err) < 0)
			return -1;
	if (step.kind != SIFT_SCHED_SWITCH || !sift_id_set_has(&dataset->filter->cpus, event->cpu))
		return 0;
	return put_slice(dataset, event, &step.out, err) < 0 ? -1 : put_delay(dataset, event, &step.in, err);
}

static int put_tracepoint(struct sift_dataset *dataset, const struct sift_hit *hit, struct sift_error *err)
{
	const struct sift_event *event = hit->event;
	const struct sift_schema *schema = dataset->schema;
	const struct sift_tracepoint_table *described =
		event->attr->index < schema->by_event.len ? schema->by_event.at[event->attr->index] : NULL;
	struct sift_value *cells;

	if (!described || !dataset->sinks[described->id] || hit->attr != event->attr)
		return 0;
	if (!sift_vec_extend(&dataset->cells, described->table.width))
		return sift_no_memory(err);
	sift_tree_reset(&dataset->tree);
	cells = dataset->cells.at;
	cells[0] = sift_uint(hit->number);
	cells[1] = sift_if(event->timed, sift_uint(event->time));
	cells[2] = sift_id(event->cpu);
	cells[3] = sift_id(event->tid);
	for (size_t i = SIFT_TRACEPOINT_LEAD; i < described->table.width; i++)
		cells[i] = sift_if(event->sample.raw.len,
		                   sift_field_value(described->fields[i - SIFT_TRACEPOINT_LEAD],
		                                    event->sample.raw, event->swap, &dataset->tree));
	if (dataset->tree.failed)
		return sift_no_memory(err);
	return sift_sink_put(dataset->sinks[described->id], cells, described->table.width, err);
}

static SIFT_APART int put_switch(struct sift_dataset *dataset, const struct sift_event *event,
                                 struct sift_error *err)
{
	const struct sift_task *task = sift_tasks_get(&dataset->sampler->tasks, event->pid, event->tid);

	if (!task)
		return sift_no_memory(err);
	if (!sift_filter_moment(dataset->filter, event->time, event->cpu) ||
	    !sift_filter_task(dataset->filter, task))
		return 0;
	return sift_perf_rows_add_switch(&dataset->perf, event, err);
}

static SIFT_COLD int put_gap(struct sift_dataset *dataset, const struct sift_event *event,
                             struct sift_error *err)
{
	static const char *const words[][2] = {
		[SIFT_GAP_LOST] = { "lost", "the kernel's buffer was full" },
		[SIFT_GAP_UNDECODABLE] = { "bad_record", "a record could not be decoded" },
		[SIFT_GAP_PARTIAL] = { "partial", "the records of some CPUs are not in the file" },
	};
	const struct sift_gap *gap = &event->gap;

	return SIFT_ROW(dataset->sinks[SIFT_TRACE_ERRORS], err, sift_string(words[gap->kind][0]),
	                sift_time(event->time),
	                sift_if(gap->end_ns < SIFT_TIME_RESERVED, sift_uint(gap->end_ns - event->time)),
	                sift_id(event->cpu), sift_if(gap->lost, sift_uint(gap->lost)),
	                sift_if(gap->kind == SIFT_GAP_UNDECODABLE,
	                        sift_uint(sift_recording_place(dataset->recording).offset)),
	                sift_string(words[gap->kind][1]), sift_null(), sift_null());
}

static SIFT_COLD int put_trace_error(struct sift_dataset *dataset, const struct sift_hit *hit,
                                     struct sift_error *err)
{
	struct sift_fault_words words = sift_fault_words(hit->traced.error);

	return SIFT_ROW(dataset->sinks[SIFT_TRACE_ERRORS], err, sift_string(words.name), sift_time(hit->time),
	                sift_null(), sift_id(hit->cpu), sift_null(), sift_null(), sift_string(words.message),
	                sift_id(hit->tid), sift_if(hit->ip, sift_hex(hit->ip)));
}

static int take_event(struct sift_dataset *dataset, const struct sift_event *event, struct sift_error *err)
{
	struct sift_sampler *sampler = dataset->sampler;

	/* A sample may be the first to mention its task. */
	if (sampler->skips_hits && event->frame.type == SIFT_RECORD_SAMPLE &&
	    !sift_hit_read(&sampler->hit, event, &sampler->tasks))
		return sift_no_memory(err);
	if (follow_scheduler(dataset, event, err) < 0)
		return -1;
	if (sift_event_is_switch(event))
		return put_switch(dataset, event, err);
	return event->frame.type == SIFT_RECORD_GAP ? put_gap(dataset, event, err) : 0;
}

static int put_tasks(struct sift_dataset *dataset, struct sift_error *err)
{
	const struct sift_health *health = &dataset->recording->health;
	bool scheduled = !dataset->sched.by_records || health->task_switches || health->cpu_switches;

	sift_vec_each(each, &dataset->sampler->tasks.all) {
		const struct sift_task *task = *each;
		const struct sift_latency_sums *sums = sift_latency_of(&dataset->latency, task);

		bool has_rows = task->index < dataset->selected.len && dataset->selected.at[task->index];

		if (task->tid > 0 && (has_rows || sift_filter_task(dataset->filter, task)) &&
		    SIFT_ROW(dataset->sinks[SIFT_TASKS], err, sift_task_id(task), sift_int(task->tid),
		             sift_id(task->pid), sift_string(task->comm),
		             sift_if(scheduled || sums->has_reports, sift_uint(sift_latency_runtime(sums))),
		             sift_if(scheduled, sift_uint(sift_latency_unmeasured(sums)))) < 0)
			return -1;
	}
	return 0;
}

static int put_health(struct sift_dataset *dataset, struct sift_error *err)
{
	struct sift_value summary = sift_summary_describe(dataset->recording, &dataset->tree);

	if (dataset->tree.failed)
		return sift_no_memory(err);
	for (uint32_t i = 0; i < summary.len; i++)
		if (SIFT_ROW(dataset->sinks[SIFT_METADATA], err, sift_string(summary.members[i].name),
		             summary.members[i].value) < 0)
			return -1;
	/* Bad records have been listed one by one. */
	sift_vec_each(flaw, &dataset->recording->health.flaws)
		if (flaw->kind != SIFT_FLAW_RECORD &&
		    SIFT_ROW(dataset->sinks[SIFT_TRACE_ERRORS], err, sift_string(sift_flaw_name(flaw->kind)),
		             sift_null(), sift_null(), sift_null(), sift_null(), sift_uint(flaw->offset),
		             sift_string(flaw->text), sift_null(), sift_null()) < 0)
			return -1;
	return 0;
}

static SIFT_COLD int finish(struct sift_dataset *dataset, struct sift_error *err)
{
	int rc;

	dataset->ended = true;
	/* The sums of a recorder that was killed come with the open waits, which have no rows. */
	while ((rc = sift_waits_next_open(&dataset->waits, err)) > 0)
		if (put_wait(dataset, dataset->waits.ended, err) < 0)
			return -1;
	if (rc < 0 || put_tasks(dataset, err) < 0 || put_health(dataset, err) < 0)
		return -1;
	return sift_perf_rows_finish(&dataset->perf, err);
}

static SIFT_APART int take_hit(struct sift_dataset *dataset, const struct sift_hit *hit,
                               struct sift_error *err)
{
	return sift_perf_rows_add_sample(&dataset->perf, hit, err) < 0 ? -1
	                                                               : put_tracepoint(dataset, hit, err);
}

SIFT_HOT_LOOP int sift_dataset_run(struct sift_dataset *dataset, uint64_t steps, struct sift_error *err)
{
	const struct sift_hit *hit = &dataset->sampler->hit;

	while (steps--) {
		int rc = sift_sampler_next(dataset->sampler, err);

		if (rc <= 0)
			return rc < 0 ? -1 : finish(dataset, err);
		if (rc == SIFT_SAMPLED_EVENT)
			rc = take_event(dataset, &dataset->recording->event, err);
		else
			rc = rc == SIFT_SAMPLED_ERROR ? put_trace_error(dataset, hit, err)
			                              : take_hit(dataset, hit, err);
		if (rc < 0)
			return -1;
	}
	return 1;
}

uint64_t sift_dataset_horizon(const struct sift_dataset *dataset, size_t id, size_t column)
{
	const struct sift_table *table = dataset->schema->tables.at[id];
	uint64_t now = dataset->recording->event.time;

	if (dataset->sampler->deferrals.held_bytes)
		return 0;
	if (!column && (id == SIFT_SAMPLES || id == SIFT_BRANCH_STACKS || id >= SIFT_FIXED_TABLES))
		return dataset->sampler->hit.number;
	if (!dataset->in_order)
		return 0;
	if (id == SIFT_SCHED_SLICES || id == SIFT_SCHED_DELAYS)
		return strcmp(table->columns[column].name, "start_ns") != 0
		               ? 0
		               : sift_min(now, sift_sched_open_since(&dataset->sched));
	if (id != SIFT_SAMPLES && id != SIFT_CONTEXT_SWITCHES && id < SIFT_FIXED_TABLES)
		return 0;
	return strcmp(table->columns[column].name, id < SIFT_FIXED_TABLES ? "time" : "time_ns") != 0 ? 0
	                                                                                             : now;
}

void sift_dataset_free(struct sift_dataset *dataset)
{
	sift_perf_rows_free(&dataset->perf);
	sift_waits_free(&dataset->waits);
	sift_latency_free(&dataset->latency);
	sift_sched_free(&dataset->sched);

	sift_vec_free(&dataset->selected);
	sift_vec_free(&dataset->cells);
	sift_tree_free(&dataset->tree);
}
