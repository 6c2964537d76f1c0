#include "export/schema/perf_rows.h"

#include <stdio.h>

#include "decode/branch.h"
#include "export/tables/columns.h"

#define ZERO sift_int(0)
#define UNKNOWN sift_string("unknown")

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

int sift_perf_rows_begin(struct sift_perf_rows *rows, struct sift_error *err)
{
	struct sift_sink *const *sinks = rows->sinks;

	rows->calls = (struct sift_call_rows){ .code = &rows->code, .threads = &rows->threads };
	sift_vec_each(attr, &rows->header->attrs)
		rows->marks_exec |= !!((*attr)->flags & SIFT_ATTR_COMM_EXEC);
	if (SIFT_ROW(sinks[SIFT_MACHINES], err, ZERO, ZERO, UNKNOWN) < 0 ||
	    SIFT_ROW(sinks[SIFT_MACHINES], err, sift_int(SIFT_HOST_ID), sift_int(-1), sift_string("")) < 0 ||
	    SIFT_ROW(sinks[SIFT_SELECTED_EVENTS], err, ZERO, UNKNOWN) < 0 ||
	    sift_code_rows_begin(&rows->code, sinks, err) < 0 || put_zeros(sinks[SIFT_SAMPLES], err) < 0 ||
	    put_zeros(sinks[SIFT_CALLS], err) < 0 ||
	    put_branch_type(sinks[SIFT_BRANCH_TYPES], 0, "no branch", err) < 0)
		return -1;
	for (size_t i = 0; i < SIFT_COUNT(branch_types); i++)
		if (put_branch_type(sinks[SIFT_BRANCH_TYPES], SIFT_IP_BRANCH | branch_types[i].bits,
		                    branch_types[i].name, err) < 0)
			return -1;
	return 0;
}

static int use_address(struct sift_perf_rows *rows, const struct sift_hit *hit, uint64_t address,
                       struct sift_code_place *place, struct sift_error *err)
{
	if (!rows->stack)
		return 0;
	return sift_code_rows_use(&rows->code, sift_hit_locate(hit, rows->stack->resolver, address), place,
	                          err);
}

static int put_branches(struct sift_perf_rows *rows, const struct sift_hit *hit, struct sift_error *err)
{
	for (uint32_t i = 0; i < hit->branches.count; i++) {
		struct sift_branch branch = sift_branch_at(&hit->branches, i);
		struct sift_code_place from = { 0 }, to = { 0 };

		if (use_address(rows, hit, branch.from, &from, err) < 0 ||
		    use_address(rows, hit, branch.to, &to, err) < 0 ||
		    SIFT_ROW(rows->sinks[SIFT_BRANCH_STACKS], err, sift_uint(hit->number), sift_uint(i),
		             sift_hex(branch.from), sift_uint(from.symbol), sift_hex(branch.to),
		             sift_uint(to.symbol),
		             sift_if(branch.mispredicted || branch.predicted, sift_bool(branch.mispredicted)),
		             sift_if(branch.cycles, sift_uint(branch.cycles))) < 0)
			return -1;
	}
	return 0;
}

/*
 * Most addresses are seen just once, and only their function matters, so they are merely glanced at. One that
 * has no symbol is a function of its own, and must last. False when out of memory.
 */
static bool settle(struct sift_perf_rows *rows, const struct sift_location **location)
{
	if ((*location)->index != SIFT_FLEETING)
		return true;
	if (!(*location)->symbol)
		return (*location = sift_resolver_step(rows->stack->resolver, *location, 0));
	*location = NULL;
	return true;
}

static int use_ip(struct sift_perf_rows *rows, const struct sift_location *location,
                  struct sift_code_place *place, struct sift_error *err)
{
	if (location->index == SIFT_FLEETING && !location->symbol)
		location = sift_resolver_step(rows->stack->resolver, location, 0);
	return sift_code_rows_use(&rows->code, location, place, err);
}

static int find_call_path(struct sift_perf_rows *rows, const struct sift_hit *hit, uint64_t *id,
                          struct sift_error *err)
{
	const struct sift_path *path = NULL;
	int rc;

	rows->stack->glances = true;
	rc = sift_stack_read(rows->stack, hit, err);
	rows->stack->glances = false;
	if (rc < 0)
		return -1;
	sift_vec_each(frame, &rows->stack->frames)
		if (!settle(rows, &frame->location))
			return sift_no_memory(err);
	if (rows->stack->frames.len && !(path = sift_paths_add(&rows->code.paths, rows->stack)))
		return sift_no_memory(err);
	return sift_code_rows_use_path(&rows->code, path, id, err);
}

/* The details of such a sample are the columns of its event's table. */
static int put_details(struct sift_perf_rows *rows, const struct sift_hit *hit, struct sift_error *err)
{
	static const enum sift_table_id tables[] = {
		[SIFT_SYNTH_PTWRITE] = SIFT_PTWRITE, [SIFT_SYNTH_MWAIT] = SIFT_MWAIT,
		[SIFT_SYNTH_PWRE] = SIFT_PWRE,       [SIFT_SYNTH_EXSTOP] = SIFT_EXSTOP,
		[SIFT_SYNTH_PWRX] = SIFT_PWRX,       [SIFT_SYNTH_CBR] = SIFT_CBR,
	};
	struct sift_value cells[4] = { sift_uint(hit->number) };
	struct sift_sink *sink;

	if (hit->attr->config >= SIFT_COUNT(tables) || !(sink = rows->sinks[tables[hit->attr->config]]))
		return 0;
	for (size_t i = 1; i < sink->table->width; i++)
		cells[i] = sift_member(hit->traced.details, sink->table->columns[i].name);
	return sift_sink_put(sink, cells, sink->table->width, err);
}

static int put_traced(struct sift_perf_rows *rows, const struct sift_hit *hit, uint32_t comm_id,
                      struct sift_code_place *to, struct sift_error *err)
{
	if (hit->traced.details.kind != SIFT_NULL)
		return put_details(rows, hit, err);
	if (!hit->traced.target || !rows->stack)
		return 0;
	if (sift_code_rows_use(&rows->code, hit->traced.target, to, err) < 0)
		return -1;
	return rows->pairs_calls ? sift_call_rows_add(&rows->calls, hit, comm_id, err) : 0;
}

/* Where there is none, perf has -1 for a sample that was recorded, and 0 for one that was made of a trace. */
static struct sift_value time_cell(const struct sift_hit *hit)
{
	return hit->event->timed ? sift_uint(hit->time)
	                         : sift_int(hit->event->frame.type == SIFT_RECORD_SAMPLE ? -1 : 0);
}

int sift_perf_rows_add_sample(struct sift_perf_rows *rows, const struct sift_hit *hit, struct sift_error *err)
{
	const struct sift_sample *sample = &hit->event->sample;
	const struct sift_traced *traced = &hit->traced;
	uint32_t comm_id = sift_threads_use(&rows->threads, hit->task, rows->marks_exec);
	int machine_id = sift_code_rows_use_machine(&rows->code, hit->cpumode);
	size_t event_id = hit->attr->index + 1;
	struct sift_code_place at = { 0 }, to = { 0 };
	uint64_t call_path_id = 0;

	if (!comm_id || !sift_vec_extend(&rows->events_used, event_id))
		return sift_no_memory(err);
	rows->events_used.at[hit->attr->index] = true;
	if (rows->stack &&
	    (use_ip(rows, hit->location, &at, err) < 0 || find_call_path(rows, hit, &call_path_id, err) < 0))
		return -1;
	if (put_branches(rows, hit, err) < 0 || put_traced(rows, hit, comm_id, &to, err) < 0)
		return -1;
	return SIFT_ROW(rows->sinks[SIFT_SAMPLES], err, sift_uint(hit->number), sift_uint(event_id),
	                sift_int(machine_id), sift_task_id(hit->task), sift_int(comm_id), sift_uint(at.dso),
	                sift_uint(at.symbol), sift_uint(at.offset), sift_hex(hit->ip), time_cell(hit),
	                sift_int(hit->cpu), sift_uint(to.dso), sift_uint(to.symbol), sift_uint(to.offset),
	                sift_hex(hit->addr), sift_uint(hit->period), sift_uint(sample->weight),
	                sift_hex(sample->transaction), sift_hex(sample->data_src),
	                sift_uint(traced->flags & ~SIFT_IP_STATE),
	                sift_uint(!!(traced->flags & SIFT_IP_IN_TX)), sift_uint(call_path_id),
	                sift_uint(traced->insn_count), sift_uint(traced->cycle_count),
	                sift_uint(traced->flags));
}

/* One of the two tasks in a switch. Both ids stay 0 for a task that was not traced. */
struct side {
	struct sift_value thread_id, comm_id;
	bool is_of_interest;
};

static bool find_side(struct sift_perf_rows *rows, int32_t tid, struct side *side)
{
	const struct sift_task *task = sift_tasks_find(rows->tasks, tid);

	*side = (struct side){ ZERO, ZERO, false };
	if (!task || !task->name)
		return true;
	*side = (struct side){ sift_task_id(task),
		               sift_int(sift_threads_use(&rows->threads, task, rows->marks_exec)), tid };
	return side->comm_id.i;
}

int sift_perf_rows_add_switch(struct sift_perf_rows *rows, const struct sift_event *event,
                              struct sift_error *err)
{
	const struct sift_switch *sw = &event->context_switch;
	struct side out, in;

	if (!find_side(rows, event->tid, sw->out ? &out : &in) ||
	    !find_side(rows, sw->other_tid, sw->out ? &in : &out))
		return sift_no_memory(err);
	if (!out.is_of_interest && !in.is_of_interest)
		return 0;
	rows->switches++;
	return SIFT_ROW(rows->sinks[SIFT_CONTEXT_SWITCHES], err, sift_uint(rows->switches),
	                sift_int(SIFT_HOST_ID), sift_uint(event->time), sift_int(event->cpu), out.thread_id,
	                out.comm_id, in.thread_id, in.comm_id, sift_int(sw->out ? 1 + 2 * sw->preempted : 0));
}

int sift_perf_rows_finish(struct sift_perf_rows *rows, struct sift_error *err)
{
	if (sift_call_rows_finish(&rows->calls, err) < 0)
		return -1;
	if (rows->code.has_guest &&
	    SIFT_ROW(rows->sinks[SIFT_MACHINES], err, sift_int(SIFT_GUEST_ID), ZERO, sift_string("")) < 0)
		return -1;
	for (size_t i = 0; i < rows->events_used.len; i++)
		if (rows->events_used.at[i] &&
		    SIFT_ROW(rows->sinks[SIFT_SELECTED_EVENTS], err, sift_uint(i + 1),
		             sift_string(rows->header->attrs.at[i]->name)) < 0)
			return -1;
	return sift_threads_put(&rows->threads, rows->tasks, rows->sinks, err);
}

void sift_perf_rows_free(struct sift_perf_rows *rows)
{
	sift_call_rows_free(&rows->calls);
	sift_threads_free(&rows->threads);
	sift_code_rows_free(&rows->code);
	sift_vec_free(&rows->events_used);
}
