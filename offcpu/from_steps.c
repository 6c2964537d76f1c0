/* Waits from the scheduler's state machine, whether it follows sched_switch or context-switch records. */
#include "offcpu/adapter.h"

static int read_stack(struct sift_pass *pass, const struct sift_event *event, bool in_interrupt,
                      struct sift_wait_stack *stack)
{
	struct sift_hit hit = { 0 };

	return sift_hit_read(&hit, event, &pass->tasks)
	               ? sift_read_wait_stack(pass, &hit, in_interrupt, stack)
	               : sift_no_memory(pass->err);
}

static inline int take_stack(struct sift_waits *waits, struct sift_task_wait *current,
                             const struct sift_event *event, struct sift_wait_stack *stack)
{
	if (waits->reads_stacks)
		return read_stack(waits->pass, event, false, stack);
	if (!waits->judges || !sift_attr_has_stacks(event->attr))
		return 0;
	/* To copy a sample costs far less than to look up its frames, and few waits stay open. */
	if (!sift_vec_reserve(&current->sample, event->frame.size))
		return sift_no_memory(waits->pass->err);
	memcpy(current->sample.at, event->frame.at, event->frame.size);
	current->sample.len = event->frame.size;
	current->sample_ns = event->time;
	return 0;
}

static int read_kept_sample(struct sift_waits *waits, struct sift_task_wait *current)
{
	struct sift_bytes bytes = { current->sample.at, current->sample.len };
	const struct sift_header *header = waits->sched->header;
	struct sift_event event = { .time = current->sample_ns };

	current->sample.len = 0;
	if (!bytes.len || current->sample_ns < current->arrived_ns ||
	    sift_frame_read(bytes, header->swap, &event.frame) != SIFT_FRAME_WHOLE ||
	    sift_event_decode(&event, header))
		return 0;
	return read_stack(waits->pass, &event, false, &current->stack);
}

/* Tells of @wait, and leaves the task running. */
static inline int end_wait(struct sift_waits *waits, struct sift_task_wait *current, struct sift_wait *wait)
{
	current->vanished = current->began_before = false;
	current->left_ns = 0;
	current->stack = (struct sift_wait_stack){ 0 };
	current->state = 0;
	return sift_waits_tell(waits, wait);
}

static inline int switch_out(struct sift_waits *waits, const struct sift_event *event,
                             const struct sift_departure *out)
{
	struct sift_task_wait *current = sift_task_wait_of(waits, out->task);

	if (!current)
		return -1;
	/* A thread says that it sleeps a moment before it leaves its CPU. */
	if (sift_unlikely(current->left_ns) && !current->began_before) {
		struct sift_wait wait = sift_task_wait_until(current, SIFT_WAIT_ACROSS_GAP, event->time);

		if (end_wait(waits, current, &wait) < 0)
			return -1;
	}
	current->began_before = false;
	current->stats.run_ns += out->arrived_ns ? event->time - out->arrived_ns : 0;
	if (sift_state_is_final(out->state)) {
		current->left_ns = 0;
		sift_vec_free(&current->sample);
		/* Where records are lost, those of switches can take another task for it. */
		if (!waits->sched->by_records)
			sift_task_wait_forget(&waits->by_task.at[out->task->index]);
		return 0;
	}
	current->left_ns = event->time;
	current->vanished = false;
	current->state = out->state;
	current->queued_cpu = event->cpu;
	if (!waits->reads_stacks && !waits->judges)
		return 0;
	current->stack = current->next_stack;
	current->next_stack = (struct sift_wait_stack){ 0 };
	return waits->sched->by_records ? 0 : take_stack(waits, current, event, &current->stack);
}

static inline void note_readying(struct sift_wait *wait, const struct sift_task_wait *current,
                                 struct sift_readying readying)
{
	wait->readying = readying;
	if (readying.waker_kind)
		wait->waker_stack = current->waker_stack;
	wait->queued_cpu = current->queued_cpu;
}

static inline int switch_in(struct sift_waits *waits, const struct sift_event *event,
                            const struct sift_arrival *in)
{
	struct sift_task_wait *current = sift_task_wait_of(waits, in->task);
	const struct sift_sched *sched = waits->sched;
	enum sift_wait_kind kind = SIFT_WAIT_WHOLE;
	struct sift_wait wait;
	bool is_new = in->verdict == SIFT_MEASURED && in->readying.cause == SIFT_CAUSE_NEW;

	if (!current)
		return -1;
	if (sift_unlikely(event->time < sift_max(current->left_ns, current->arrived_ns)))
		return 0;
	if (sift_unlikely(!current->left_ns)) {
		kind = current->arrived_ns ? SIFT_WAIT_ACROSS_GAP : SIFT_WAIT_OPEN_AT_START;
		current->left_ns = current->arrived_ns ? current->arrived_ns
		                                       : sift_min(sift_waits_start_ns(waits), event->time);
		if (is_new || (!current->arrived_ns && in->task->born_ns)) {
			kind = SIFT_WAIT_FIRST;
			current->left_ns =
				is_new ? in->readying.time : sift_min(in->task->born_ns, event->time);
		}
	} else if (sift_unlikely(current->began_before)) {
		kind = SIFT_WAIT_OPEN_AT_START;
		current->stack = current->found_stack;
	}
	if (sift_unlikely(current->left_ns < sift_sched_missing_until(sched) ||
	                  in->verdict == SIFT_ACROSS_GAP) &&
	    !is_new)
		kind = SIFT_WAIT_ACROSS_GAP;
	wait = sift_task_wait_until(current, kind, event->time);
	wait.cpu = event->cpu;
	wait.prio = in->prio;
	if (in->verdict == SIFT_MEASURED)
		note_readying(&wait, current, in->readying);
	if (wait.kind == SIFT_WAIT_WHOLE) {
		current->stats.waits++;
		current->stats.longest_ns = sift_max(current->stats.longest_ns, sift_wait_length(&wait));
	}
	current->arrived_ns = event->time;
	return end_wait(waits, current, &wait);
}

static void note_vanishing(struct sift_task_wait *current)
{
	if (current && !current->left_ns) {
		current->left_ns = current->arrived_ns;
		current->vanished = current->left_ns;
	}
}

static SIFT_COLD int note_omission(struct sift_waits *waits, const struct sift_task *task)
{
	struct sift_task_wait *current = sift_task_wait_of(waits, task);

	if (!current)
		return -1;
	note_vanishing(current);
	current->vanished = true;
	return 0;
}

static int note_wakeup(struct sift_waits *waits, const struct sift_event *event,
                       const struct sift_sched_step *step)
{
	struct sift_task_wait *current = sift_task_wait_of(waits, step->task);

	if (!current)
		return -1;
	if (step->starts_delay)
		current->queued_cpu = step->cpu;
	if (!waits->reads_stacks || !step->woken_by)
		return 0;
	return read_stack(waits->pass, event, step->woken_by != SIFT_WAKER_TASK, &current->waker_stack);
}

/* It comes just before the record of the same switch-out. simpleperf records it with no fields. */
static int note_sched_switch(struct sift_waits *waits, const struct sift_event *event)
{
	const struct sift_task *task = sift_tasks_get(waits->sched->tasks, event->pid, event->tid);
	struct sift_task_wait *current = task ? sift_task_wait_of(waits, task) : NULL;

	return current ? take_stack(waits, current, event, &current->next_stack)
	               : sift_no_memory(waits->pass->err);
}

/* The software event context-switches does as well. */
static bool is_sched_switch(const struct sift_event *event)
{
	const struct sift_attr *attr = event->attr;

	return event->frame.type == SIFT_RECORD_SAMPLE &&
	       (sift_starts_with(attr->name, "sched:sched_switch") ||
	        (attr->type == SIFT_TYPE_SOFTWARE && attr->config == SIFT_SOFTWARE_CONTEXT_SWITCHES));
}

int sift_step_waits_feed(struct sift_waits *waits, const struct sift_event *event)
{
	const struct sift_sched_step *step = &waits->sched->step;

	if (step->kind == SIFT_SCHED_SWITCH) {
		if (sift_unlikely(step->vanished))
			note_vanishing(sift_task_wait_find(waits, step->vanished));
		if (step->out.task && !step->out.outdated && switch_out(waits, event, &step->out) < 0)
			return -1;
		return step->in.task ? switch_in(waits, event, &step->in) : 0;
	}
	if (step->kind == SIFT_SCHED_WAKEUP || step->kind == SIFT_SCHED_WAKEUP_NEW)
		return note_wakeup(waits, event, step);
	if (sift_unlikely(step->kind == SIFT_SCHED_OMISSION))
		return note_omission(waits, step->task);
	if (waits->sched->by_records && (waits->reads_stacks || waits->judges) && is_sched_switch(event))
		return note_sched_switch(waits, event);
	return 0;
}

/* A thread that has not switched by the time that it is found asleep has slept since the start. */
int sift_step_waits_take_memo(struct sift_waits *waits, struct sift_task_wait *current,
                              const struct sift_memo *memo)
{
	if (memo->kind != SIFT_MEMO_ASLEEP || !(memo->flags & SIFT_MEMO_FOLLOWED))
		return 0;
	if (!current->left_ns && !current->arrived_ns && !current->task->born_ns) {
		current->left_ns = sift_waits_start_ns(waits);
		current->began_before = true;
	}
	if (!current->left_ns || current->left_ns > memo->moment_ns || current->state == 'R')
		return 0;
	/* What the trace says of the wait may be of an earlier one. */
	if (current->left_ns < sift_sched_missing_until(waits->sched) &&
	    current->found_ns < sift_sched_missing_until(waits->sched)) {
		current->stack = (struct sift_wait_stack){ 0 };
		current->sample.len = 0;
		current->state = 0;
	}
	if (!current->state || current->state == SIFT_ASLEEP)
		current->state = memo->state;
	current->found_ns = memo->moment_ns;
	return waits->judges ? sift_read_memo_stack(waits->pass, current->task, memo, &current->found_stack)
	                     : 0;
}

int sift_step_waits_close(struct sift_waits *waits, struct sift_task_wait *current)
{
	const struct sift_sched *sched = waits->sched;
	uint64_t missing_until = sift_sched_missing_until(sched);
	uint64_t end_ns = waits->has_stopped ? waits->stopped_ns : sift_health_last_ns(sched->header->health);
	bool is_found = current->found_ns >= sift_max(current->left_ns, missing_until);
	enum sift_wait_kind kind = current->began_before ? SIFT_WAIT_OPEN_THROUGHOUT : SIFT_WAIT_OPEN_AT_END;
	struct sift_readying readying = sift_sched_readying(sched, current->task);
	struct sift_wait wait;

	if (current->task->exited || (current->began_before && current->left_ns >= end_ns))
		return 0;
	/* It was found asleep after the gap, and has not switched since. A loss does not hide a hang. */
	if (is_found && current->left_ns < missing_until && missing_until < end_ns) {
		wait = sift_task_wait_until(current, SIFT_WAIT_ACROSS_GAP, missing_until);
		if (sift_waits_tell(waits, &wait) < 0)
			return -1;
		current->left_ns = missing_until;
	}
	if (current->left_ns < missing_until || sift_sched_hides_arrivals(sched))
		kind = SIFT_WAIT_ACROSS_GAP;
	else if (read_kept_sample(waits, current) < 0)
		return -1;
	sift_task_wait_choose_stack(current);
	wait = sift_task_wait_until(current, kind, sift_max(end_ns, current->left_ns));
	if (sift_wait_is_unended(&wait) && readying.time && readying.time <= wait.end_ns)
		note_readying(&wait, current, readying);
	return sift_waits_tell(waits, &wait);
}
