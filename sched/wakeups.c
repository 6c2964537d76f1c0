/* The machine's part for wakeups: which of them start a delay, and whose doing they are. */
#include "sched/state.h"

SIFT_COLD bool sift_sched_catch_running(struct sift_sched *sched, const struct sift_event *event,
                                        struct sift_task *task)
{
	struct sift_task_state *state;

	if (!track(sched, task))
		return false;
	task->seen_on_cpu = true;
	state = state_of(sched, task);
	if (state->doing == RUNNABLE && state->since < event->time && state->since >= sched->gap_end)
		state->doing = UNKNOWN;
	return true;
}

/* Off x86, and under Xen, calls from other CPUs have handlers as devices do. */
static bool serves_other_cpus(struct sift_text handler)
{
	static const char *const marks[] = { "IPI", "ipi", "EXT", "callfunc", "resched" };

	for (size_t i = 0; i < SIFT_COUNT(marks); i++)
		if (sift_text_contains(handler, marks[i]))
			return true;
	return false;
}

void sift_sched_take_handler(struct sift_sched *sched, const struct sift_bound *bound,
                             const struct sift_event *event)
{
	struct sift_cpu_state *cpu = &sched->cpus.at[event->cpu];
	struct sift_bytes name = sift_bound_bytes(bound, SIFT_SCHED_COMM, sift_payload_of(event));

	cpu->handler_ns = bound->tag == SIFT_SCHED_HANDLER_ENTRY && sched->has_handler_exits &&
	                                  !serves_other_cpus(sift_text_in(name))
	                          ? event->time
	                          : 0;
}

/*
 * A waker may leave the task on a list for its CPU, and interrupt that. The CPU then fires sched_wakeup
 * itself: inside the interrupt, or from its idle loop or its migration thread, which drain the list too.
 */
static bool may_be_relayed(const struct sift_sched *sched, const struct sift_bound *bound,
                           const struct sift_event *event, const struct sift_readying *readying)
{
	const struct sift_cpu_state *cpu = &sched->cpus.at[event->cpu];
	const char *comm = readying->waker ? readying->waker->comm : NULL;

	if (sched->has_one_cpu ||
	    sift_bound_int32(bound, SIFT_SCHED_VALUE, sift_payload_of(event), event->cpu) != event->cpu)
		return false;
	if (readying->waker_kind == SIFT_WAKER_IRQ)
		return !is_whole_since(sched, cpu, cpu->handler_ns);
	return comm && !strncmp(comm, "migration/", strlen("migration/"));
}

/* An interrupt's wakeup is not the doing of the task that it happened to interrupt. */
static SIFT_INLINE bool find_waker(struct sift_sched *sched, const struct sift_bound *bound,
                                   const struct sift_event *event, struct sift_payload payload,
                                   struct sift_readying *readying)
{
	/* By hard interrupt, soft interrupt and whether there is a task. A table, as branches mispredict. */
	static const uint8_t kinds[2][2][2] = {
		{ { SIFT_WAKER_IRQ, SIFT_WAKER_TASK }, { SIFT_WAKER_SOFTIRQ, SIFT_WAKER_SOFTIRQ } },
		{ { SIFT_WAKER_IRQ, SIFT_WAKER_IRQ }, { SIFT_WAKER_IRQ, SIFT_WAKER_IRQ } },
	};
	const struct sift_cpu_state *cpu = &sched->cpus.at[event->cpu];
	uint64_t flags = sift_bound_number(bound, SIFT_SCHED_FLAGS, payload, 0);
	bool in_hard_interrupt = flags & SIFT_IN_HARD_INTERRUPT,
	     in_soft_interrupt = flags & SIFT_IN_SOFT_INTERRUPT;
	int32_t tid = sift_bound_int32(bound, SIFT_SCHED_CURRENT_TID, payload, event->tid);

	readying->waker_kind = kinds[in_hard_interrupt][in_soft_interrupt][tid > 0];
	if (sift_unlikely(cpu->tid != tid) && readying->waker_kind == SIFT_WAKER_TASK) {
		readying->waker = sift_tasks_get_traced(sched->tasks, tid, (struct sift_bytes){ 0 });
		if (!readying->waker)
			return false;
	} else {
		readying->waker = readying->waker_kind == SIFT_WAKER_TASK ? cpu->task : NULL;
	}
	if (bound->tag == SIFT_SCHED_WAKEUP && may_be_relayed(sched, bound, event, readying)) {
		readying->waker_kind = SIFT_WAKER_NONE;
		readying->waker = NULL;
	}
	return true;
}

bool sift_sched_was_woken_unwatched(const struct sift_sched *sched, const struct sift_task_state *state)
{
	uint64_t heard_ns = (size_t)state->cpu < sched->cpus.len ? sched->cpus.at[state->cpu].heard_ns : 0;

	return state->readying.cause != SIFT_CAUSE_PREEMPT && state->cpu >= 0 &&
	       (!heard_ns || heard_ns > state->since);
}

/* A wakeup of a task that is known to be running or runnable starts nothing. */
static inline bool can_be_woken(const struct sift_sched *sched, const struct sift_task_state *state)
{
	if (state->doing == RUNNABLE)
		return state->since < sift_sched_missing_until(sched) ||
		       sift_sched_was_woken_unwatched(sched, state);
	if (state->doing == RUNNING && state->cpu < 0)
		return state->since < sift_sched_missing_until(sched);
	return state->doing != RUNNING || !is_followed(sched, &sched->cpus.at[state->cpu]);
}

static inline void start_delay(struct sift_task_state *state, struct sift_readying readying,
                               struct sift_sched_step *step)
{
	step->starts_delay = true;
	step->task->active |= step->kind == SIFT_SCHED_WAKEUP;
	state->doing = RUNNABLE;
	state->cpu = step->cpu;
	state->since = readying.time;
	state->readying = readying;
}

/*
 * Takes the sched_wakeup that follows a sched_waking. It starts the delay only if the task was then still on
 * its way to sleep.
 */
static inline void take_echo(const struct sift_sched *sched, struct sift_task_state *state, uint64_t time,
                             struct sift_sched_step *step)
{
	struct sift_readying readying = state->waking;

	state->waking.time = 0;
	if (state->doing == RUNNABLE || state->doing == RUNNING ||
	    readying.time < sift_sched_missing_until(sched))
		return;
	readying.time = time;
	start_delay(state, readying, step);
}

bool sift_sched_take_wakeup(struct sift_sched *sched, const struct sift_bound *bound,
                            const struct sift_event *event, struct sift_payload payload,
                            struct sift_sched_step *step)
{
	struct sift_task_state *state = state_of(sched, step->task);
	struct sift_readying readying = {
		.time = event->time,
		.cause = bound->tag == SIFT_SCHED_WAKEUP_NEW ? SIFT_CAUSE_NEW : SIFT_CAUSE_WAKEUP,
	};

	step->cpu = sift_bound_int32(bound, SIFT_SCHED_VALUE, payload, -1);
	step->starts_delay = false;
	step->woken_by = SIFT_WAKER_NONE;
	if (event->time < state->since)
		return true;
	/* Where records are missing, so may its sched_waking be, and then the delay began earlier. */
	if (bound->tag == SIFT_SCHED_WAKEUP && sched->has_waking &&
	    (state->waking.time || state->since < sift_sched_missing_until(sched))) {
		take_echo(sched, state, event->time, step);
		return true;
	}
	if (!find_waker(sched, bound, event, payload, &readying))
		return false;
	if (can_be_woken(sched, state))
		start_delay(state, readying, step);
	else if (state->doing != RUNNING || bound->tag == SIFT_SCHED_WAKEUP)
		return true;
	if (bound->tag == SIFT_SCHED_WAKING)
		state->waking = readying;
	step->woken_by = readying.waker_kind;
	step->waker = readying.waker;
	return !sift_unlikely(readying.waker && readying.waker != sched->cpus.at[event->cpu].task) ||
	       readying.waker == step->task || sift_sched_catch_running(sched, event, readying.waker);
}

struct sift_task *sift_sched_context(struct sift_sched *sched, const struct sift_event *event,
                                     enum sift_waker_kind *kind)
{
	const struct sift_bound *bound = &sched->binder.by_event.at[event->attr->index];
	struct sift_payload payload = sift_payload_of(event);
	int32_t tid = sift_bound_int32(bound, SIFT_SCHED_CURRENT_TID, payload, event->tid);
	struct sift_readying readying;
	struct sift_task *task;

	if (!find_waker(sched, bound, event, payload, &readying))
		return NULL;
	*kind = readying.waker_kind;
	if (tid <= 0)
		return sift_tasks_get(sched->tasks, 0, 0);
	task = sift_tasks_get_traced(sched->tasks, tid, (struct sift_bytes){ 0 });
	if (!task || (task->pid == -1 && !sift_tasks_identify(sched->tasks, task, event->pid, event->tid)))
		return NULL;
	task->seen_on_cpu = true;
	return task;
}
