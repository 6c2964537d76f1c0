#include "sched/events.h"

#define NEEDED (SIFT_SAMPLE_TIME | SIFT_SAMPLE_CPU | SIFT_SAMPLE_RAW)
#define HOW_TO_RECORD "record with `perfsift record --sched`"

/* clang-format off */
#define TASK(prefix) \
	{ prefix "pid", SIFT_AS_INT32, false }, { prefix "comm", SIFT_AS_TEXT, true }, { prefix "prio", SIFT_AS_INT32, true }
#define VALUE(name) [SIFT_SCHED_VALUE] = { name, SIFT_AS_NUMBER, false }
#define CPU(name) [SIFT_SCHED_VALUE] = { name, SIFT_AS_INT32, true }
#define CONTEXT \
	[SIFT_SCHED_FLAGS] = { "common_flags", SIFT_AS_NUMBER, true }, \
	[SIFT_SCHED_CURRENT_TID] = { "common_pid", SIFT_AS_INT32, true }
#define ORIGIN [SIFT_SCHED_FROM_CPU] = { "orig_cpu", SIFT_AS_INT32, true }
#define HANDLER [SIFT_SCHED_COMM] = { "name", SIFT_AS_TEXT, true }
#define BINDING(system, name, kind, ...) { system, name, SIFT_SCHED_##kind, { __VA_ARGS__ }, NEEDED }

const struct sift_binding sift_sched_bindings[] = {
	BINDING("sched", "sched_switch", SWITCH, TASK("next_"), TASK("prev_"), VALUE("prev_state")),
	BINDING("sched", "sched_waking", WAKING, TASK(""), CPU("target_cpu"), CONTEXT),
	BINDING("sched", "sched_wakeup", WAKEUP, TASK(""), CPU("target_cpu"), CONTEXT),
	BINDING("sched", "sched_wakeup_new", WAKEUP_NEW, TASK(""), CPU("target_cpu"), CONTEXT),
	BINDING("sched", "sched_stat_runtime", STAT_RUNTIME, TASK(""), VALUE("runtime")),
	BINDING("sched", "sched_migrate_task", MIGRATE, TASK(""), CPU("dest_cpu"), CONTEXT, ORIGIN),
	BINDING("sched", "sched_process_fork", FORK, TASK("child_")),
	BINDING("*", "irq_handler_entry", HANDLER_ENTRY, HANDLER),
	BINDING("*", "irq_handler_exit", HANDLER_EXIT, HANDLER),
	BINDING("*", "local_timer_entry", HANDLER_ENTRY, HANDLER),
	BINDING("*", "local_timer_exit", HANDLER_EXIT, HANDLER),
	{ 0 },
};
/* clang-format on */

const struct sift_attr *sift_sched_find(const struct sift_header *header, enum sift_sched_event kind)
{
	return sift_find_bound(sift_sched_bindings, kind, header);
}

bool sift_sched_has_switches(const struct sift_header *header)
{
	return sift_sched_find(header, SIFT_SCHED_SWITCH);
}

bool sift_sched_has_wakeups(const struct sift_header *header)
{
	return sift_sched_find(header, SIFT_SCHED_WAKING) || sift_sched_find(header, SIFT_SCHED_WAKEUP);
}

/* A recording of chosen tasks has a sched_switch only where one of them leaves, but records for both ways. */
bool sift_sched_needs_records(const struct sift_header *header)
{
	return !sift_sched_has_switches(header) ||
	       (header->health->task_switches && !header->health->cpu_switches);
}

const struct sift_attr *sift_sched_switch_source(const struct sift_header *header)
{
	if (!sift_sched_needs_records(header))
		return sift_sched_find(header, SIFT_SCHED_SWITCH);
	sift_vec_each(attr, &header->attrs)
		if ((*attr)->flags & SIFT_ATTR_CONTEXT_SWITCH)
			return *attr;
	return NULL;
}

static bool lacks_format(const struct sift_attr *attr)
{
	return attr->type == SIFT_TYPE_TRACEPOINT && !attr->tracepoint &&
	       (!attr->named || strstr(attr->name, "sched_switch"));
}

int sift_sched_require(const struct sift_header *header, struct sift_error *err)
{
	const struct sift_attr *attr = sift_header_find_event(header, "sched:sched_switch");

	if (sift_sched_has_switches(header))
		return 0;
	if (attr && (attr->sample_type & NEEDED) != NEEDED)
		return sift_fail(
			err, SIFT_WRONG_INPUT,
			"the sched_switch events in %s were recorded without their %s; " HOW_TO_RECORD,
			header->name, attr->sample_type & SIFT_SAMPLE_RAW ? "time or CPU" : "fields");
	if (sift_header_any_event(header, lacks_format) && header->lent.tracepoints.len)
		return sift_fail(
			err, SIFT_WRONG_INPUT,
			"the borrowed tracing data has no format for the tracepoints in %s, so it must be "
			"from another kernel; give --tracing-data a recording of the same events on the same "
			"one",
			header->name);
	if (sift_header_any_event(header, lacks_format))
		return sift_fail(
			err, SIFT_WRONG_INPUT,
			"%s has no tracing data%s, so its tracepoints cannot be decoded; borrow that of a "
			"finished recording from the same kernel with --tracing-data OTHER.data",
			header->name, header->health->truncated ? " (it is cut short or unfinished)" : "");
	if (attr)
		return sift_fail(err, SIFT_WRONG_INPUT,
		                 "the format of sched_switch in %s lacks prev_pid, prev_state or "
		                 "next_pid; " HOW_TO_RECORD,
		                 header->name);
	sift_error_set(err, SIFT_WRONG_INPUT, "no sched_switch events in %s (it holds ", header->name);
	sift_header_list_events(header, err);
	sift_error_append(err, "); " HOW_TO_RECORD);
	return -1;
}
