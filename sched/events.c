#include "sched/events.h"

#define NEEDED (SIFT_SAMPLE_TIME | SIFT_SAMPLE_CPU | SIFT_SAMPLE_RAW)
#define HOW_TO_RECORD "record with `perfsift record --sched`"

static const struct known_event {
	const char *name;
	enum sift_sched_event kind;
	const char *tid, *comm, *prio, *value;
} known_events[] = {
	{ "sched_switch", SIFT_SCHED_SWITCH, "next_pid", "next_comm", "next_prio", "prev_state" },
	{ "sched_waking", SIFT_SCHED_WAKEUP, "pid", "comm", "prio", "target_cpu" },
	{ "sched_wakeup", SIFT_SCHED_WAKEUP, "pid", "comm", "prio", "target_cpu" },
	{ "sched_wakeup_new", SIFT_SCHED_WAKEUP_NEW, "pid", "comm", "prio", "target_cpu" },
	{ "sched_stat_runtime", SIFT_SCHED_STAT_RUNTIME, "pid", "comm", "", "runtime" },
	{ "sched_migrate_task", SIFT_SCHED_MIGRATE, "pid", "comm", "prio", "dest_cpu" },
	{ "sched_process_fork", SIFT_SCHED_FORK, "child_pid", "child_comm", "", "" },
};

static struct sift_field field_of(const struct sift_tracepoint *tp, const char *name,
                                  enum sift_field_shape shape)
{
	const struct sift_field *field = sift_tracepoint_field(tp, name);

	return field && field->shape == shape ? *field : (struct sift_field){ 0 };
}

/* Tids and priorities are ints in every kernel, so they can be read without a test of their size. */
static struct sift_field int_field(const struct sift_tracepoint *tp, const char *name)
{
	struct sift_field field = field_of(tp, name, SIFT_FIELD_NUMBER);

	return field.size == 4 ? field : (struct sift_field){ 0 };
}

static struct sift_task_fields task_fields(const struct sift_tracepoint *tp, const char *tid,
                                           const char *comm, const char *prio)
{
	return (struct sift_task_fields){ int_field(tp, tid), field_of(tp, comm, SIFT_FIELD_TEXT),
		                          int_field(tp, prio) };
}

static bool is_complete(const struct sift_sched_format *format)
{
	if (format->kind == SIFT_SCHED_SWITCH && !format->prev.tid.size)
		return false;
	if (format->kind == SIFT_SCHED_SWITCH || format->kind == SIFT_SCHED_STAT_RUNTIME)
		return format->task.tid.size && format->value.size;
	return format->task.tid.size;
}

static struct sift_sched_format handler_format(const struct sift_tracepoint *tp)
{
	struct sift_sched_format format = { .kind = SIFT_SCHED_OTHER, .tracepoint = tp };
	struct sift_text name = sift_text_of(tp->name);

	if (!sift_text_skip(&name, "irq_handler_") && !sift_text_skip(&name, "local_timer_"))
		return format;
	format.kind = sift_text_is(name, "entry") ? SIFT_SCHED_HANDLER_ENTRY : SIFT_SCHED_HANDLER_EXIT;
	format.handler = field_of(tp, "name", SIFT_FIELD_TEXT);
	return format;
}

struct sift_sched_format sift_sched_format_of(const struct sift_attr *attr)
{
	const struct sift_tracepoint *tp = attr->tracepoint;
	struct sift_sched_format other = { .kind = SIFT_SCHED_OTHER, .tracepoint = tp };

	if (!tp || (attr->sample_type & NEEDED) != NEEDED)
		return other;
	if (strcmp(tp->system, "sched") != 0)
		return handler_format(tp);
	for (const struct known_event *known = known_events; known < known_events + SIFT_COUNT(known_events);
	     known++) {
		struct sift_sched_format format = { .kind = known->kind, .tracepoint = tp };

		if (strcmp(tp->name, known->name) != 0)
			continue;
		format.is_delivery = !strcmp(tp->name, "sched_wakeup");
		format.task = task_fields(tp, known->tid, known->comm, known->prio);
		format.prev = task_fields(tp, "prev_pid", "prev_comm", "prev_prio");
		format.value = field_of(tp, known->value, SIFT_FIELD_NUMBER);
		format.flags = field_of(tp, "common_flags", SIFT_FIELD_NUMBER);
		format.current = int_field(tp, "common_pid");
		return is_complete(&format) ? format : other;
	}
	return other;
}

const struct sift_attr *sift_sched_find(const struct sift_header *header, enum sift_sched_event kind)
{
	sift_vec_each(attr, &header->attrs)
		if (sift_sched_format_of(*attr).kind == kind)
			return *attr;
	return NULL;
}

bool sift_sched_has_switches(const struct sift_header *header)
{
	return sift_sched_find(header, SIFT_SCHED_SWITCH);
}

bool sift_sched_has_waking(const struct sift_header *header)
{
	sift_vec_each(attr, &header->attrs) {
		struct sift_sched_format format = sift_sched_format_of(*attr);

		if (format.kind == SIFT_SCHED_WAKEUP && !format.is_delivery)
			return true;
	}
	return false;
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

static bool lacks_formats(const struct sift_header *header)
{
	for (size_t i = 0; i < header->attrs.len; i++) {
		const struct sift_attr *attr = header->attrs.at[i];

		if (attr->type == SIFT_TYPE_TRACEPOINT && !attr->tracepoint &&
		    (!attr->named || strstr(attr->name, "sched_switch")))
			return true;
	}
	return false;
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
	if (lacks_formats(header) && header->lent.tracepoints.len)
		return sift_fail(
			err, SIFT_WRONG_INPUT,
			"the borrowed tracing data has no format for the tracepoints in %s, so it must be "
			"from another kernel; give --tracing-data a recording of the same events on the same "
			"one",
			header->name);
	if (lacks_formats(header))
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
