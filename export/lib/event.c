#include "decode/analyses/summary.h"
#include "export/lib/handles.h"
#include "reader/record/describe.h"

static bool is_gap(const struct perfsift_event *event)
{
	return event->record->frame.type == SIFT_RECORD_GAP;
}

enum perfsift_kind_of_event perfsift_event_kind(const struct perfsift_event *event)
{
	return event->hit      ? PERFSIFT_EVENT_SAMPLE
	       : is_gap(event) ? PERFSIFT_EVENT_GAP
	                       : PERFSIFT_EVENT_RECORD;
}

const char *perfsift_event_name(const struct perfsift_event *event)
{
	const char *name = event->hit ? event->hit->attr->name : sift_record_name(event->record->frame.type);

	return name ? name : is_gap(event) ? "GAP" : "UNKNOWN";
}

uint64_t perfsift_event_time_ns(const struct perfsift_event *event)
{
	const struct sift_event *record = event->record;
	/* The gap for a bad record has no time of its own, but lies where that record does. */
	bool known = record->timed || (is_gap(event) && record->time);

	return known && record->time < SIFT_TIME_RESERVED ? record->time : PERFSIFT_NO_TIME;
}

int32_t perfsift_event_pid(const struct perfsift_event *event)
{
	return event->hit ? event->hit->pid : event->record->pid;
}

int32_t perfsift_event_tid(const struct perfsift_event *event)
{
	return event->hit ? event->hit->tid : event->record->tid;
}

int32_t perfsift_event_cpu(const struct perfsift_event *event)
{
	return event->hit && sift_hit_is_accumulated(event->hit) ? -1 : event->record->cpu;
}

const char *perfsift_event_comm(const struct perfsift_event *event)
{
	const struct sift_task *task =
		event->hit ? event->hit->task
			   : sift_tasks_find(&event->owner->pass.tasks, event->record->tid);

	return task && task->name ? task->name->text : NULL;
}

uint64_t perfsift_event_period(const struct perfsift_event *event)
{
	return event->hit ? event->hit->period : 0;
}

/* In the words of the SQL table trace_errors. */
static struct sift_value describe_gap(const struct sift_event *record, struct sift_tree *tree)
{
	struct sift_gap gap = record->gap;
	size_t begin = sift_tree_begin(tree);

	sift_tree_add(tree, "kind", sift_string(sift_gap_words[gap.kind].name));
	sift_tree_add(tree, "dur_ns",
	              sift_if(gap.end_ns < SIFT_TIME_RESERVED, sift_uint(gap.end_ns - record->time)));
	sift_tree_add(tree, "records", sift_if(gap.lost, sift_uint(gap.lost)));
	return sift_tree_object(tree, begin);
}

const struct perfsift_value *perfsift_event_fields(const struct perfsift_event *event,
                                                   struct perfsift_error *error)
{
	struct sift_tree *tree = &event->owner->event_values;

	if (event->fields)
		return event->fields;
	return event->owner->event.fields =
	               sift_lib_publish(is_gap(event) ? describe_gap(event->record, tree)
	                                              : sift_event_describe(event->record, tree),
	                                tree, error);
}

const struct perfsift_value *perfsift_event_trace(const struct perfsift_event *event,
                                                  struct perfsift_error *error)
{
	struct sift_tree *tree = &event->owner->event_values;
	/* The other counters of a group have none of their own. */
	bool has_payload = event->hit && event->hit->attr == event->record->attr;

	if (event->trace)
		return event->trace;
	return event->owner->event.trace = sift_lib_publish(
		       sift_if(has_payload, sift_event_trace_fields(event->record, tree)), tree, error);
}
