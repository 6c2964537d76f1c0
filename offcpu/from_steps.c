/* Waits from the scheduler's state machine, whether it follows sched_switch or context-switch records. */
#include "offcpu/waits.h"

struct sift_absence {
	uint64_t left_ns;    /* 0 while the task is on a CPU, or has not been seen */
	uint64_t arrived_ns; /* 0 until it is seen to */
	struct sift_wait_stack stack, waker_stack;
	struct sift_wait_stack next_stack; /* from a sched_switch whose record is still to come */
	int32_t queued_cpu;
	char state;
	bool vanished; /* it left at some time after left_ns */
};

static inline struct sift_absence *absence_of(struct sift_waits *waits, const struct sift_task *task)
{
	return sift_vec_extend(&waits->absences, task->index + (size_t)1) ? &waits->absences.at[task->index]
	                                                                  : NULL;
}

static SIFT_APART int read_stack(struct sift_waits *waits, const struct sift_event *event, bool in_interrupt,
                                 struct sift_wait_stack *stack, struct sift_error *err)
{
	struct sift_hit hit = { 0 };

	return sift_hit_read(&hit, event, waits->sched->tasks)
	               ? sift_waits_read_stack(waits, &hit, in_interrupt, stack, err)
	               : sift_no_memory(err);
}

static inline struct sift_wait *end_wait(struct sift_waits *waits, const struct sift_task *task,
                                         struct sift_absence *absence, enum sift_wait_kind kind,
                                         uint64_t time)
{
	struct sift_wait *wait = &waits->ended[waits->ended_count++];

	wait->kind = absence->vanished ? SIFT_WAIT_ACROSS_GAP : kind;
	absence->vanished = false;
	wait->task = task;
	wait->start_ns = absence->left_ns;
	wait->end_ns = time;
	wait->stack = absence->stack;
	wait->state = absence->state;
	wait->cpu = wait->queued_cpu = -1;
	wait->prio = SIFT_NO_PRIO;
	wait->readying = (struct sift_readying){ 0 };
	wait->waker_stack = (struct sift_wait_stack){ 0 };
	absence->left_ns = 0;
	absence->stack = (struct sift_wait_stack){ 0 };
	absence->state = 0;
	return wait;
}

static inline int leave(struct sift_waits *waits, const struct sift_event *event,
                        const struct sift_departure *out, struct sift_error *err)
{
	struct sift_absence *absence = absence_of(waits, out->task);

	if (!absence)
		return sift_no_memory(err);
	if (sift_unlikely(absence->left_ns))
		end_wait(waits, out->task, absence, SIFT_WAIT_ACROSS_GAP, event->time);
	if (sift_state_is_final(out->state))
		return 0;
	absence->left_ns = event->time;
	absence->vanished = false;
	absence->state = out->state;
	absence->queued_cpu = event->cpu;
	if (!waits->stack)
		return 0;
	absence->stack = absence->next_stack;
	absence->next_stack = (struct sift_wait_stack){ 0 };
	return waits->sched->by_records ? 0 : read_stack(waits, event, false, &absence->stack, err);
}

static inline int come_back(struct sift_waits *waits, const struct sift_event *event,
                            const struct sift_arrival *in, struct sift_error *err)
{
	struct sift_absence *absence = absence_of(waits, in->task);
	const struct sift_sched *sched = waits->sched;
	enum sift_wait_kind kind = SIFT_WAIT_WHOLE;
	struct sift_wait *wait;
	bool is_new = in->verdict == SIFT_MEASURED && in->readying.cause == SIFT_CAUSE_NEW;

	if (!absence)
		return sift_no_memory(err);
	if (sift_unlikely(event->time < sift_max(absence->left_ns, absence->arrived_ns)))
		return 0;
	if (sift_unlikely(!absence->left_ns)) {
		kind = absence->arrived_ns ? SIFT_WAIT_ACROSS_GAP : SIFT_WAIT_OPEN_AT_START;
		absence->left_ns = absence->arrived_ns
		                           ? absence->arrived_ns
		                           : sift_min(sched->header->health->start_ns, event->time);
		if (is_new || (!absence->arrived_ns && in->task->born_ns)) {
			kind = SIFT_WAIT_FIRST;
			absence->left_ns =
				is_new ? in->readying.time : sift_min(in->task->born_ns, event->time);
		}
	}
	if (sift_unlikely(absence->left_ns < sift_sched_missing_until(sched) ||
	                  in->verdict == SIFT_ACROSS_GAP) &&
	    !is_new)
		kind = SIFT_WAIT_ACROSS_GAP;
	wait = end_wait(waits, in->task, absence, kind, event->time);
	wait->cpu = event->cpu;
	wait->prio = in->prio;
	if (in->verdict == SIFT_MEASURED) {
		wait->readying = in->readying;
		if (in->readying.waker_kind)
			wait->waker_stack = absence->waker_stack;
		wait->queued_cpu = absence->queued_cpu;
	}
	absence->arrived_ns = event->time;
	return 0;
}

static void note_vanishing(struct sift_waits *waits, const struct sift_task *task)
{
	struct sift_absence *absence =
		task->index < waits->absences.len ? &waits->absences.at[task->index] : NULL;

	if (absence && !absence->left_ns) {
		absence->left_ns = absence->arrived_ns;
		absence->vanished = absence->left_ns;
	}
}

static SIFT_COLD int note_omission(struct sift_waits *waits, const struct sift_task *task,
                                   struct sift_error *err)
{
	struct sift_absence *absence = absence_of(waits, task);

	if (!absence)
		return sift_no_memory(err);
	note_vanishing(waits, task);
	absence->vanished = true;
	return 0;
}

static int note_wakeup(struct sift_waits *waits, const struct sift_event *event,
                       const struct sift_sched_step *step, struct sift_error *err)
{
	struct sift_absence *absence = absence_of(waits, step->task);

	if (!absence)
		return sift_no_memory(err);
	if (step->starts_delay)
		absence->queued_cpu = step->cpu;
	return waits->stack && step->woken_by ? read_stack(waits, event, step->woken_by != SIFT_WAKER_TASK,
	                                                   &absence->waker_stack, err)
	                                      : 0;
}

/* It comes just before the record of the same switch-out. simpleperf records it with no fields. */
static int note_sched_switch(struct sift_waits *waits, const struct sift_event *event, struct sift_error *err)
{
	const struct sift_task *task = sift_tasks_get(waits->sched->tasks, event->pid, event->tid);
	struct sift_absence *absence = task ? absence_of(waits, task) : NULL;

	return absence ? read_stack(waits, event, false, &absence->next_stack, err) : sift_no_memory(err);
}

/* The software event context-switches does as well. */
static bool is_sched_switch(const struct sift_event *event)
{
	static const char name[] = "sched:sched_switch";

	const struct sift_attr *attr = event->attr;

	return event->frame.type == SIFT_RECORD_SAMPLE &&
	       (!strncmp(attr->name, name, strlen(name)) ||
	        (attr->type == SIFT_TYPE_SOFTWARE && attr->config == SIFT_SOFTWARE_CONTEXT_SWITCHES));
}

int sift_waits_from_steps(struct sift_waits *waits, const struct sift_event *event,
                          const struct sift_sched_step *step, struct sift_error *err)
{
	if (step->kind == SIFT_SCHED_SWITCH) {
		if (sift_unlikely(step->vanished))
			note_vanishing(waits, step->vanished);
		if (step->out.task && !step->out.outdated && leave(waits, event, &step->out, err) < 0)
			return -1;
		return step->in.task ? come_back(waits, event, &step->in, err) : 0;
	}
	if (step->kind == SIFT_SCHED_WAKEUP || step->kind == SIFT_SCHED_WAKEUP_NEW)
		return note_wakeup(waits, event, step, err);
	if (sift_unlikely(step->kind == SIFT_SCHED_OMISSION))
		return note_omission(waits, step->task, err);
	return waits->stack && waits->sched->by_records && is_sched_switch(event)
	               ? note_sched_switch(waits, event, err)
	               : 0;
}

bool sift_waits_next_open(struct sift_waits *waits)
{
	const struct sift_sched *sched = waits->sched;

	waits->ended_count = 0;
	for (; waits->next_open < waits->absences.len && !waits->ended_count; waits->next_open++) {
		struct sift_absence *absence = &waits->absences.at[waits->next_open];
		const struct sift_task *task = sched->tasks->all.at[waits->next_open];

		if (absence->left_ns && !task->exited)
			end_wait(waits, task, absence,
			         absence->left_ns < sift_sched_missing_until(sched) ||
			                         sift_sched_hides_arrivals(sched)
			                 ? SIFT_WAIT_ACROSS_GAP
			                 : SIFT_WAIT_OPEN_AT_END,
			         sift_max(sched->header->health->end_ns, absence->left_ns));
	}
	return waits->ended_count;
}
