/* Fills perf's tables of samples and context switches, and the small ones that those refer to. */
#include <stdio.h>

#include "decode/analyses/calls.h"
#include "decode/analyses/flat_samples.h"
#include "decode/tasks/branch.h"

#define ZERO sift_int(0)
#define UNKNOWN sift_string("unknown")

struct samples {
	struct sift_pass *pass;
	struct sift_sink *samples, *branch_stacks, *context_switches;
	struct sift_stack *stack; /* NULL if no symbols are wanted: their ids are then 0 */
	bool pairs_calls;         /* the samples of branches have the returns of their calls */
	bool marks_exec;
	struct sift_threads threads;
	struct sift_code_rows *code;
	struct sift_call_rows calls;
	struct sift_flat_rows flat;
	SIFT_VEC(bool) events_used;
	uint64_t switches;
};

static const struct branch_type {
	unsigned bits; /* beside SIFT_IP_BRANCH */
	const char *name;
} branch_types[] = {
	{ 0, "unconditional jump" },
	{ SIFT_IP_CALL, "call" },
	{ SIFT_IP_RETURN, "return" },
	{ SIFT_IP_CONDITIONAL, "conditional jump" },
	{ SIFT_IP_CALL | SIFT_IP_SYSCALL, "system call" },
	{ SIFT_IP_RETURN | SIFT_IP_SYSCALL, "return from system call" },
	{ SIFT_IP_ASYNC, "asynchronous branch" },
	{ SIFT_IP_CALL | SIFT_IP_INTERRUPT, "software interrupt" },
	{ SIFT_IP_CALL | SIFT_IP_INTERRUPT | SIFT_IP_ASYNC, "hardware interrupt" },
	{ SIFT_IP_RETURN | SIFT_IP_INTERRUPT, "return from interrupt" },
	{ SIFT_IP_TX_ABORT, "transaction abort" },
	{ SIFT_IP_CALL | SIFT_IP_VM_ENTRY, "vm entry" },
	{ SIFT_IP_CALL | SIFT_IP_VM_EXIT, "vm exit" },
};

/* Each kind of branch can also be where tracing begins or ends. */
static int put_branch_type(struct sift_sink *sink, unsigned bits, const char *name, struct sift_error *err)
{
	char begin[64] = "trace begin", end[64] = "trace end";

	if (bits != SIFT_IP_BRANCH) {
		snprintf(begin, sizeof begin, "trace begin / %s", name);
		snprintf(end, sizeof end, "%s / trace end", name);
	}
	if (SIFT_ROW(sink, err, sift_int(bits), sift_string(name)) < 0 ||
	    SIFT_ROW(sink, err, sift_int(bits | SIFT_IP_TRACE_BEGIN), sift_string(begin)) < 0)
		return -1;
	return SIFT_ROW(sink, err, sift_int(bits | SIFT_IP_TRACE_END), sift_string(end));
}

static int put_zeros(struct sift_sink *sink, struct sift_error *err)
{
	struct sift_value cells[32];

	for (size_t i = 0; i < SIFT_COUNT(cells); i++)
		cells[i] = ZERO;
	return sink ? sift_sink_put(sink, cells, sift_min(sink->table->width, SIFT_COUNT(cells)), err) : 0;
}

/* The rows that every database has, such as those with id 0. */
static int put_first_rows(struct samples *rows, struct sift_pass *pass)
{
	struct sift_sink *machines = sift_pass_sink(pass, &sift_machines_table);
	struct sift_sink *types = sift_pass_sink(pass, &sift_branch_types_table);
	struct sift_error *err = pass->err;

	if (SIFT_ROW(machines, err, ZERO, ZERO, UNKNOWN) < 0 ||
	    SIFT_ROW(machines, err, sift_int(SIFT_HOST_ID), sift_int(-1), sift_string("")) < 0 ||
	    SIFT_ROW(sift_pass_sink(pass, &sift_selected_events_table), err, ZERO, UNKNOWN) < 0 ||
	    put_zeros(rows->samples, err) < 0 || put_zeros(rows->calls.sink, err) < 0 ||
	    put_branch_type(types, 0, "no branch", err) < 0)
		return -1;
	for (size_t i = 0; i < SIFT_COUNT(branch_types); i++)
		if (put_branch_type(types, SIFT_IP_BRANCH | branch_types[i].bits, branch_types[i].name, err) <
		    0)
			return -1;
	return 0;
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct samples *rows = state;

	rows->pass = pass;
	rows->samples = sift_pass_sink(pass, &sift_samples_table);
	rows->branch_stacks = sift_pass_sink(pass, &sift_branch_stacks_table);
	rows->context_switches = sift_pass_sink(pass, &sift_context_switches_table);
	rows->code = sift_pass_state(pass, &sift_code_analysis);
	rows->calls = (struct sift_call_rows){ sift_pass_sink(pass, &sift_calls_table), rows->code,
		                               .threads = &rows->threads };
	rows->flat = (struct sift_flat_rows){ sift_pass_sink(pass, &sift_flat_samples_table),
		                              .host = sift_header_text(pass->header, SIFT_FEATURE_HOSTNAME) };
	rows->pairs_calls = pass->trace && sift_itrace_pairs_calls(pass->trace->itrace);
	sift_vec_each(attr, &pass->header->attrs)
		if ((*attr)->flags & SIFT_ATTR_COMM_EXEC)
			rows->marks_exec = true;
	/* comms tells which programs have calls. */
	if (pass->wants_symbols || (rows->pairs_calls && sift_pass_sink(pass, &sift_comms_table))) {
		if (sift_pass_use_symbols(pass) < 0)
			return -1;
		rows->stack = &pass->stack;
	}
	return put_first_rows(rows, pass);
}

static int use_address(struct samples *rows, const struct sift_hit *hit, uint64_t address,
                       struct sift_code_place *place, struct sift_error *err)
{
	if (!rows->stack)
		return 0;
	return sift_code_rows_use(rows->code, sift_hit_locate(hit, rows->stack->resolver, address), place,
	                          err);
}

static int put_branches(struct samples *rows, const struct sift_hit *hit, struct sift_error *err)
{
	for (uint32_t i = 0; i < hit->branches.count; i++) {
		struct sift_branch branch = sift_branch_at(&hit->branches, i);
		struct sift_code_place from = { 0 }, to = { 0 };

		if (use_address(rows, hit, branch.from, &from, err) < 0 ||
		    use_address(rows, hit, branch.to, &to, err) < 0 ||
		    SIFT_ROW(rows->branch_stacks, err, sift_uint(hit->number), sift_uint(i),
		             sift_hex(branch.from), sift_uint(from.symbol), sift_hex(branch.to),
		             sift_uint(to.symbol),
		             sift_if(branch.mispredicted || branch.predicted, sift_bool(branch.mispredicted)),
		             sift_if(branch.cycles, sift_uint(branch.cycles))) < 0)
			return -1;
	}
	return 0;
}

/*
 * Most addresses are seen just once, and only their function matters, so their locations are transient. One
 * that has no symbol is a function of its own, and must last. NULL when out of memory.
 */
static const struct sift_location *settle(struct samples *rows, const struct sift_location *location)
{
	return location->index == SIFT_TRANSIENT_INDEX && !location->symbol
	               ? sift_resolver_step(rows->stack->resolver, location, 0)
	               : location;
}

static int find_call_path(struct samples *rows, const struct sift_hit *hit, const struct sift_path **path,
                          struct sift_error *err)
{
	int rc;

	rows->stack->has_transient_locations = true;
	rc = sift_stack_read(rows->stack, hit, err);
	rows->stack->has_transient_locations = false;
	if (rc < 0)
		return -1;
	sift_vec_each(frame, &rows->stack->frames) {
		if (!(frame->location = settle(rows, frame->location)))
			return sift_no_memory(err);
		if (frame->location->index == SIFT_TRANSIENT_INDEX)
			frame->location = NULL;
	}
	if (rows->stack->frames.len && !(*path = sift_paths_add_sample(rows->code->paths, rows->stack)))
		return sift_no_memory(err);
	return 0;
}

/* The details of such a sample are the columns of its event's table. */
static int put_details(struct samples *rows, const struct sift_hit *hit, struct sift_error *err)
{
	static const struct sift_table *const tables[] = {
		[SIFT_SYNTH_PTWRITE] = &sift_ptwrite_table, [SIFT_SYNTH_MWAIT] = &sift_mwait_table,
		[SIFT_SYNTH_PWRE] = &sift_pwre_table,       [SIFT_SYNTH_EXSTOP] = &sift_exstop_table,
		[SIFT_SYNTH_PWRX] = &sift_pwrx_table,       [SIFT_SYNTH_CBR] = &sift_cbr_table,
	};
	struct sift_value cells[4] = { sift_uint(hit->number) };
	struct sift_sink *sink;

	if (hit->attr->config >= SIFT_COUNT(tables) ||
	    !(sink = sift_pass_sink(rows->pass, tables[hit->attr->config])))
		return 0;
	for (size_t i = 1; i < sink->table->width; i++)
		cells[i] = sift_member(hit->traced.details, sink->table->columns[i].name);
	return sift_sink_put(sink, cells, sink->table->width, err);
}

static int put_traced(struct samples *rows, const struct sift_hit *hit, uint32_t comm_id,
                      struct sift_code_place *to, struct sift_error *err)
{
	if (hit->traced.details.kind != SIFT_NULL)
		return put_details(rows, hit, err);
	if (!hit->traced.target || !rows->stack)
		return 0;
	if (sift_code_rows_use(rows->code, hit->traced.target, to, err) < 0)
		return -1;
	return rows->pairs_calls ? sift_call_rows_add(&rows->calls, hit, comm_id, err) : 0;
}

/* Where there is none, perf has -1 for a sample that was recorded, and 0 for one that was made of a trace. */
static struct sift_value time_cell(const struct sift_hit *hit)
{
	return hit->event->timed ? sift_uint(hit->time)
	                         : sift_int(hit->event->frame.type == SIFT_RECORD_SAMPLE ? -1 : 0);
}

static int take_sample(void *state, struct sift_pass *pass, const struct sift_hit *hit)
{
	struct samples *rows = state;
	struct sift_error *err = pass->err;
	const struct sift_sample *sample = &hit->event->sample;
	const struct sift_traced *traced = &hit->traced;
	uint32_t comm_id = sift_threads_use(&rows->threads, hit->task, rows->marks_exec);
	int machine_id = sift_code_rows_use_machine(rows->code, hit->cpumode);
	size_t event_id = hit->attr->index + 1;
	struct sift_code_place at = { 0 }, to = { 0 };
	const struct sift_path *path = NULL;
	uint64_t call_path_id = 0;

	if (!comm_id || !sift_vec_extend(&rows->events_used, event_id))
		return sift_no_memory(err);
	rows->events_used.at[hit->attr->index] = true;
	if (rows->stack && (sift_pass_locate(pass, SIFT_TRANSIENT) < 0 ||
	                    sift_code_rows_use(rows->code, settle(rows, hit->location), &at, err) < 0 ||
	                    find_call_path(rows, hit, &path, err) < 0 ||
	                    sift_code_rows_use_path(rows->code, path, &call_path_id, err) < 0))
		return -1;
	if (rows->flat.sink && sift_flat_rows_put(&rows->flat, hit, path, pass->stack.cut_short, err) < 0)
		return -1;
	if (put_branches(rows, hit, err) < 0 || put_traced(rows, hit, comm_id, &to, err) < 0)
		return -1;
	return SIFT_ROW(rows->samples, err, sift_uint(hit->number), sift_uint(event_id), sift_int(machine_id),
	                sift_task_id(hit->task), sift_int(comm_id), sift_uint(at.dso), sift_uint(at.symbol),
	                sift_uint(at.offset), sift_hex(hit->ip), time_cell(hit), sift_int(hit->cpu),
	                sift_uint(to.dso), sift_uint(to.symbol), sift_uint(to.offset), sift_hex(hit->addr),
	                sift_uint(hit->period), sift_uint(sample->weight), sift_hex(sample->transaction),
	                sift_hex(sample->data_src), sift_uint(traced->flags & ~SIFT_IP_STATE),
	                sift_uint(!!(traced->flags & SIFT_IP_IN_TX)), sift_uint(call_path_id),
	                sift_uint(traced->insn_count), sift_uint(traced->cycle_count),
	                sift_uint(traced->flags));
}

/* One of the two tasks in a switch. Both ids stay 0 for a task that was not traced. */
struct side {
	struct sift_value thread_id, comm_id;
	bool is_of_interest;
};

static bool find_side(struct samples *rows, int32_t tid, struct side *side)
{
	const struct sift_task *task = sift_tasks_find(&rows->pass->tasks, tid);

	*side = (struct side){ ZERO, ZERO, false };
	if (!task || !task->name)
		return true;
	*side = (struct side){ sift_task_id(task),
		               sift_int(sift_threads_use(&rows->threads, task, rows->marks_exec)), tid };
	return side->comm_id.i;
}

static int switch_flags(const struct sift_switch *sw)
{
	if (!sw->out)
		return 0;
	return sw->preempted ? 3 : 1;
}

static int put_switch(struct samples *rows, const struct sift_event *event, struct sift_error *err)
{
	const struct sift_switch *sw = &event->context_switch;
	struct side out, in;

	if (!find_side(rows, event->tid, sw->out ? &out : &in) ||
	    !find_side(rows, sw->other_tid, sw->out ? &in : &out))
		return sift_no_memory(err);
	if (!out.is_of_interest && !in.is_of_interest)
		return 0;
	rows->switches++;
	return SIFT_ROW(rows->context_switches, err, sift_uint(rows->switches), sift_int(SIFT_HOST_ID),
	                sift_uint(event->time), sift_int(event->cpu), out.thread_id, out.comm_id,
	                in.thread_id, in.comm_id, sift_int(switch_flags(sw)));
}

static int take_record(void *state, struct sift_pass *pass, const struct sift_event *event)
{
	const struct sift_task *task;

	if (!sift_event_is_switch(event))
		return 0;
	task = sift_tasks_get(&pass->tasks, event->pid, event->tid);
	if (!task)
		return sift_no_memory(pass->err);
	if (!sift_filter_moment(pass->filter, event->time, event->cpu) ||
	    !sift_filter_task(pass->filter, task))
		return 0;
	return put_switch(state, event, pass->err);
}

static int finish(void *state, struct sift_pass *pass)
{
	struct samples *rows = state;
	struct sift_error *err = pass->err;

	if (sift_call_rows_finish(&rows->calls, err) < 0)
		return -1;
	if (rows->code->has_guest && SIFT_ROW(sift_pass_sink(pass, &sift_machines_table), err,
	                                      sift_int(SIFT_GUEST_ID), ZERO, sift_string("")) < 0)
		return -1;
	for (size_t i = 0; i < rows->events_used.len; i++)
		if (rows->events_used.at[i] &&
		    SIFT_ROW(sift_pass_sink(pass, &sift_selected_events_table), err, sift_uint(i + 1),
		             sift_string(pass->header->attrs.at[i]->name)) < 0)
			return -1;
	return sift_threads_put(&rows->threads, pass);
}

static bool any_task_is_selected(const struct sift_tasks *tasks)
{
	sift_vec_each(task, &tasks->all)
		if ((*task)->selected)
			return true;
	return false;
}

static void review(const void *state, struct sift_pass *pass)
{
	const struct samples *rows = state;
	bool has_branches = sift_header_any_event(pass->header, sift_attr_has_branches);

	if (pass->explains && rows->branch_stacks && !has_branches)
		sift_pass_warn(pass,
		               "%s has no branch stacks; record with -b, or make them of an Intel PT trace "
		               "with --itrace=i1000il",
		               pass->header->name);
	if (pass->explains && rows->calls.sink && !rows->pairs_calls)
		sift_pass_warn(pass,
		               "%s gives no calls: they come from an Intel PT trace, with b or cr in "
		               "--itrace; for the stacks of samples, use stack(call_path_id)",
		               pass->header->name);
	if (pass->ended && sift_filter_is_set(pass->filter) && sift_pass_met_samples(pass) &&
	    !sift_pass_samples(pass) && !any_task_is_selected(&pass->tasks))
		sift_pass_warn_of_no_samples(pass);
}

static void free_state(void *state)
{
	struct samples *rows = state;

	sift_call_rows_free(&rows->calls);
	sift_flat_rows_free(&rows->flat);
	sift_threads_free(&rows->threads);
	sift_vec_free(&rows->events_used);
}

const struct sift_analysis sift_samples_analysis = {
	.size = sizeof(struct samples),
	SIFT_NEEDS(&sift_code_analysis),
	SIFT_TABLES(&sift_samples_table, &sift_flat_samples_table, &sift_branch_stacks_table,
	            &sift_selected_events_table, &sift_machines_table, &sift_threads_table, &sift_comms_table,
	            &sift_comm_threads_table, &sift_branch_types_table, &sift_calls_table,
	            &sift_context_switches_table, &sift_ptwrite_table, &sift_cbr_table, &sift_mwait_table,
	            &sift_pwre_table, &sift_exstop_table, &sift_pwrx_table),
	.start = start,
	.take_record = take_record,
	.take_sample = take_sample,
	.finish = finish,
	.review = review,
	.free = free_state,
};
