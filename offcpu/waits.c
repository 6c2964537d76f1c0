#include "offcpu/adapter.h"

const char *sift_source_name(enum sift_source_kind source)
{
	static const char *const names[] = { "bpf", "sched", "switch", NULL };

	return names[source];
}

static bool has_source(const struct sift_header *header, enum sift_source_kind source)
{
	if (source == SIFT_SOURCE_SCHED)
		return sift_sched_has_switches(header);
	sift_vec_each(attr, &header->attrs)
		if (source == SIFT_SOURCE_BPF
		            ? (*attr)->is_off_cpu
		            : source == SIFT_SOURCE_SWITCH && (*attr)->flags & SIFT_ATTR_CONTEXT_SWITCH)
			return true;
	return source == SIFT_SOURCE_SWITCH &&
	       (header->health->task_switches || header->health->cpu_switches);
}

enum sift_source_kind sift_source_for(const struct sift_header *header)
{
	if (has_source(header, SIFT_SOURCE_BPF))
		return SIFT_SOURCE_BPF;
	if (!sift_sched_needs_records(header))
		return SIFT_SOURCE_SCHED;
	return has_source(header, SIFT_SOURCE_SWITCH) ? SIFT_SOURCE_SWITCH : SIFT_SOURCE_NONE;
}

int sift_source_require(const struct sift_header *header, enum sift_source_kind source,
                        struct sift_error *err)
{
	static const char *const lacks[] = { "offcpu-time samples", "usable sched_switch events",
		                             "context-switch records", "record of waits" };
	static const char *const remedies[] = { "`perfsift record --off-cpu`", "`perfsift record --sched -g`",
		                                "`perfsift record --switch-events`",
		                                ("`perfsift record --sched -g`, `perfsift record --off-cpu` "
		                                 "or `perfsift record --switch-events`") };
	enum sift_source_kind other = sift_source_for(header);

	if (has_source(header, source))
		return 0;
	if (other == SIFT_SOURCE_NONE && header->health->truncated && !header->tracing.tracepoints.len)
		return sift_sched_require(header, err);
	sift_error_set(err, SIFT_WRONG_INPUT, "no %s in %s (it holds ", lacks[source], header->name);
	sift_header_list_events(header, err);
	if (other != SIFT_SOURCE_NONE)
		sift_error_append(err, "); use --source %s, or record with %s", sift_source_name(other),
		                  remedies[source]);
	else
		sift_error_append(err, "); record with %s", remedies[source]);
	return -1;
}

static SIFT_APART void judge(const struct sift_waits *waits, struct sift_wait *wait)
{
	bool is_of_machine = waits->started_ns ? waits->is_of_machine : !waits->sched->of_chosen_tasks;

	if (waits->open_stack && sift_wait_is_open(wait))
		sift_wait_judge(wait, waits->absences.at[wait->task->index].habits,
		                waits->has_chosen_tasks || !is_of_machine);
}

static SIFT_COLD int take_memo(struct sift_waits *waits, const struct sift_event *event,
                               struct sift_error *err)
{
	struct sift_memo memo;

	if (!sift_memo_read(&memo, event))
		return 0;
	if (!sift_memo_is_mark(&memo))
		return (waits->source == SIFT_SOURCE_BPF
		                ? sift_bpf_waits_take_memo
		                : sift_step_waits_take_memo)(waits, event, &memo, err);
	if (memo.kind == SIFT_MEMO_STARTED) {
		waits->started_ns = memo.moment_ns;
		waits->is_of_machine = memo.flags & SIFT_MEMO_OF_MACHINE;
	}
	waits->stopped_ns = memo.moment_ns;
	waits->has_stopped = memo.kind == SIFT_MEMO_STOPPED;
	return 0;
}

int sift_waits_feed(struct sift_waits *waits, const struct sift_event *event,
                    const struct sift_sched_step *step, struct sift_error *err)
{
	int rc;

	waits->ended_count = 0;
	if (waits->source == SIFT_SOURCE_NONE)
		return 0;
	if (sift_unlikely(event->frame.type == SIFT_RECORD_BPF_EVENT))
		rc = take_memo(waits, event, err);
	else if (waits->source == SIFT_SOURCE_BPF)
		rc = sift_bpf_waits_feed(waits, event, err);
	else
		rc = sift_step_waits_feed(waits, event, step, err);
	/* A switch-in comes last. */
	if (waits->ended_count &&
	    sift_unlikely(waits->ended[waits->ended_count - 1].kind == SIFT_WAIT_OPEN_AT_START))
		judge(waits, &waits->ended[waits->ended_count - 1]);
	return rc;
}

SIFT_APART int sift_waits_next_open(struct sift_waits *waits, struct sift_error *err)
{
	waits->ended_count = 0;
	while (waits->next_open < waits->absences.len && !waits->ended_count) {
		struct sift_absence *absence = &waits->absences.at[waits->next_open];
		const struct sift_task *task = waits->sched->tasks->all.at[waits->next_open];

		if (!absence->left_ns)
			waits->next_open++;
		else if (waits->source == SIFT_SOURCE_BPF)
			sift_bpf_waits_close(waits, task, absence);
		else if (sift_step_waits_close(waits, task, absence, err) < 0)
			return -1;
	}
	if (!waits->ended_count)
		return sift_bpf_waits_next_sum(waits);
	judge(waits, waits->ended);
	return 1;
}

void sift_waits_free(struct sift_waits *waits)
{
	sift_vec_each(absence, &waits->absences)
		sift_vec_free(&absence->sample);
	sift_vec_free(&waits->absences);
	sift_vec_free(&waits->sums);
	sift_vec_free(&waits->joined);
	sift_map_free(&waits->sums_by_number);
	sift_arena_free(&waits->arena);
}
