#include "sched/machine.h"

/* In common_flags. */
#define IN_HARD_INTERRUPT (0x08 | 0x40)
#define IN_SOFT_INTERRUPT 0x10
/* Longer than the kernel takes to choose a CPU for a task that it wakes. */
#define WAKEUP_NS (100 * SIFT_US)

struct sift_task_state {
	enum {
		UNKNOWN,
		ASLEEP,
		RUNNABLE,
		MAYBE_RUNNABLE,
		RUNNING
	} doing;
	int32_t cpu; /* that it runs on or waits for; -1 if that is not sure, or switches come from records */
	uint64_t since;
	struct sift_readying readying; /* while it is runnable */
	struct sift_state leaving;     /* from a sched_switch whose record is still to come */
};

struct sift_cpu_state {
	struct sift_task *task;
	int32_t tid;
	uint64_t since; /* 0 until its first switch */
	uint64_t gap_end;
	uint64_t idled_ns;      /* when it last went idle, while records are partial */
	bool first_came_unseen; /* the first task to leave it cannot have been there from the start */
};

/* A tracepoint's fields. It goes by value, so that it stays in registers and `swap` can be a constant. */
struct payload {
	struct sift_bytes raw;
	bool swap;
};

static inline struct payload payload_of(const struct sift_event *event)
{
	return (struct payload){ event->sample.raw, event->swap };
}

static inline int64_t number(const struct sift_field *field, struct payload payload, int64_t otherwise)
{
	return field->size ? sift_field_int(field, payload.raw, payload.swap) : otherwise;
}

static inline int32_t tid_of(const struct sift_task_fields *fields, struct payload payload)
{
	return sift_load_u32(payload.raw.at + fields->tid.offset, payload.swap);
}

static inline int32_t int_of(const struct sift_field *field, struct payload payload, int32_t otherwise)
{
	return field->size ? (int32_t)sift_load_u32(payload.raw.at + field->offset, payload.swap) : otherwise;
}

static inline struct sift_bytes comm_of(const struct sift_task_fields *fields, struct payload payload)
{
	return sift_field_bytes(&fields->comm, payload.raw, payload.swap);
}

static inline struct sift_task_state *state_of(const struct sift_sched *sched, const struct sift_task *task)
{
	return &sched->task_states.at[task->index];
}

/* Sees that a task that was just looked up has a state. False when out of memory. */
static inline bool track(struct sift_sched *sched, const struct sift_task *task)
{
	return task && sift_vec_extend(&sched->task_states, task->index + (size_t)1);
}

/* Sets *@task to the one that @fields name, which for the idle task is NULL. */
static inline bool look_up(struct sift_sched *sched, const struct sift_task_fields *fields,
                           struct payload payload, struct sift_task **task)
{
	int32_t tid = tid_of(fields, payload);

	*task = tid > 0 ? sift_tasks_get_traced(sched->tasks, tid, comm_of(fields, payload)) : NULL;
	return tid <= 0 || track(sched, *task);
}

/* Whether the CPU's last switch is known, with none lost since. */
static inline bool is_followed(const struct sift_sched *sched, const struct sift_cpu_state *cpu)
{
	return cpu->since && cpu->since >= sift_max(cpu->gap_end, sched->blind_gap_end);
}

static inline void depart(struct sift_sched *sched, const struct sift_event *event,
                          struct sift_departure *out, struct sift_state left)
{
	struct sift_task *task = out->task;
	struct sift_task_state *state = state_of(sched, task);

	task->active = true;
	/* A stream's record can be late; and at equal times, a switch-in elsewhere can be stored first. */
	out->outdated = event->time <= state->since &&
	                (event->time < state->since ||
	                 (state->doing == RUNNING && state->cpu >= 0 && state->cpu != event->cpu));
	if (sift_unlikely(out->outdated))
		return;
	state->since = event->time;
	state->cpu = event->cpu;
	state->doing = ASLEEP + (left.letter == 'R') + left.doubtful;
	state->readying = (struct sift_readying){ .time = event->time, .cause = SIFT_CAUSE_PREEMPT };
	task->dead = sift_state_is_final(left.letter);
}

/*
 * While some CPUs are missing, a task may have run there unseen. A delay is then believed only if the task
 * was queued for this very CPU, which did not go idle in the meantime.
 */
static SIFT_COLD bool may_have_run_elsewhere(const struct sift_sched *sched, const struct sift_event *event,
                                             const struct sift_task_state *state)
{
	return sched->by_records || state->cpu != event->cpu ||
	       sched->cpus.at[event->cpu].idled_ns > state->since;
}

static inline void arrive(struct sift_sched *sched, const struct sift_event *event, struct sift_arrival *in)
{
	struct sift_task_state *state = state_of(sched, in->task);
	bool runnable = state->doing == RUNNABLE || state->doing == MAYBE_RUNNABLE;

	in->task->active = true;
	in->readying = state->readying;
	if (sift_unlikely(event->time < state->since)) {
		in->verdict = SIFT_NO_START;
		return;
	}
	/* If no wakeup was seen but records were lost meanwhile, it was probably among them. */
	if (sift_unlikely(state->since < sched->gap_end && state->doing != UNKNOWN) ||
	    (sift_unlikely(state->since < sched->partial_end) && runnable &&
	     may_have_run_elsewhere(sched, event, state)))
		in->verdict = SIFT_ACROSS_GAP;
	else
		in->verdict = runnable ? SIFT_MEASURED : SIFT_NO_START;
	state->doing = RUNNING;
	state->cpu = event->cpu;
	state->since = event->time;
}

static bool is_running_on(const struct sift_task_state *state, int32_t cpu)
{
	return state->doing == RUNNING && state->cpu == cpu;
}

/* The task that the CPU was running must have left unseen. Returns it, unless it has shown up elsewhere. */
static SIFT_COLD struct sift_task *lose_track(struct sift_sched *sched, int32_t cpu_number,
                                              const struct sift_task *leaver)
{
	struct sift_cpu_state *cpu = &sched->cpus.at[cpu_number];
	struct sift_task_state *state = cpu->task ? state_of(sched, cpu->task) : NULL;

	if (!cpu->since && leaver)
		cpu->first_came_unseen = leaver->born_ns || state_of(sched, leaver)->since;
	sched->mismatches += is_followed(sched, cpu);
	if (!state || !is_running_on(state, cpu_number))
		return NULL;
	state->doing = UNKNOWN;
	return cpu->task;
}

/* The record of this switch follows, and names the task as the sample does. */
static SIFT_APART bool note_leaving(struct sift_sched *sched, const struct sift_event *event,
                                    struct sift_state left, struct sift_sched_step *step)
{
	const struct sift_task *task = sift_tasks_get(sched->tasks, event->pid, event->tid);

	step->kind = SIFT_SCHED_OTHER;
	if (!track(sched, task))
		return false;
	state_of(sched, task)->leaving = left;
	return true;
}

static inline bool take_switch(struct sift_sched *sched, const struct sift_sched_format *format,
                               const struct sift_event *event, struct payload payload,
                               struct sift_sched_step *step)
{
	struct sift_cpu_state *cpu = &sched->cpus.at[event->cpu];
	struct sift_departure *out = &step->out;
	struct sift_arrival *in = &step->in;
	struct sift_state left;

	if (!look_up(sched, &format->prev, payload, &out->task))
		return false;
	if (out->task && sift_unlikely(out->task->pid == -1 || out->task->tid != event->tid) &&
	    !sift_tasks_identify(sched->tasks, out->task, event->pid, event->tid))
		return false;
	if (!look_up(sched, &format->task, payload, &in->task))
		return false;
	left = sift_states_read(&sched->states, number(&format->value, payload, 0), !out->task);
	if (sift_unlikely(sched->by_records))
		return note_leaving(sched, event, left, step);
	out->state = left.letter;
	out->prio = int_of(&format->prev.prio, payload, SIFT_NO_PRIO);
	in->prio = int_of(&format->task.prio, payload, SIFT_NO_PRIO);

	out->arrived_ns = 0;
	step->vanished = NULL;
	if (event->time >= cpu->since) {
		if (sift_unlikely(cpu->task != out->task))
			step->vanished = lose_track(sched, event->cpu, out->task);
		else if (is_followed(sched, cpu))
			out->arrived_ns = cpu->since;
		cpu->task = in->task;
		cpu->tid = tid_of(&format->task, payload);
		cpu->since = event->time;
		if (sift_unlikely(sched->partial_end) && !in->task)
			cpu->idled_ns = event->time;
	}
	if (out->task)
		depart(sched, event, out, left);
	if (in->task)
		arrive(sched, event, in);
	return true;
}

static SIFT_APART bool take_switch_record(struct sift_sched *sched, const struct sift_event *event,
                                          struct sift_sched_step *step)
{
	struct sift_task *task = sift_tasks_get(sched->tasks, event->pid, event->tid);
	struct sift_task_state *state;

	if (!track(sched, task))
		return false;
	state = state_of(sched, task);
	*step = (struct sift_sched_step){ .kind = SIFT_SCHED_SWITCH,
		                          .out.prio = SIFT_NO_PRIO,
		                          .in.prio = SIFT_NO_PRIO };
	if (!event->context_switch.out) {
		step->in.task = task;
		arrive(sched, event, &step->in);
		state->cpu = -1;
	} else {
		if (event->context_switch.preempted || !state->leaving.letter)
			state->leaving = (struct sift_state){ .letter = event->context_switch.preempted
				                                                ? 'R'
				                                                : SIFT_ASLEEP };
		step->out.task = task;
		step->out.state = state->leaving.letter;
		if (state->doing == RUNNING && state->since >= sched->gap_end && state->since <= event->time)
			step->out.arrived_ns = state->since;
		depart(sched, event, &step->out, state->leaving);
	}
	state->leaving.letter = 0;
	return true;
}

/* A wakeup of a task that is known to be running or runnable starts nothing. */
static inline bool can_be_woken(const struct sift_sched *sched, const struct sift_task_state *state)
{
	if (state->doing == RUNNABLE || (state->doing == RUNNING && state->cpu < 0))
		return state->since < sift_sched_missing_until(sched);
	return state->doing != RUNNING || !is_followed(sched, &sched->cpus.at[state->cpu]);
}

/*
 * A task does something. If it is waiting for a CPU, its switch-in is missing. That is usual at either end of
 * a trace, where events are turned on and off one by one. False when out of memory.
 */
static SIFT_APART bool catch_running(struct sift_sched *sched, const struct sift_event *event,
                                     struct sift_task *task)
{
	struct sift_task_state *state;

	if (!track(sched, task))
		return false;
	task->glimpsed = true;
	state = state_of(sched, task);
	if (state->doing == RUNNABLE && state->since < event->time && state->since >= sched->gap_end)
		state->doing = UNKNOWN;
	return true;
}

/* An interrupt's wakeup is not the doing of the task that it happened to interrupt. */
static inline bool find_waker(struct sift_sched *sched, const struct sift_sched_format *format,
                              const struct sift_event *event, struct payload payload,
                              struct sift_readying *readying)
{
	/* By hard interrupt, soft interrupt and whether there is a task. A table, as branches mispredict. */
	static const uint8_t kinds[2][2][2] = {
		{ { SIFT_WAKER_IRQ, SIFT_WAKER_TASK }, { SIFT_WAKER_SOFTIRQ, SIFT_WAKER_SOFTIRQ } },
		{ { SIFT_WAKER_IRQ, SIFT_WAKER_IRQ }, { SIFT_WAKER_IRQ, SIFT_WAKER_IRQ } },
	};
	const struct sift_cpu_state *cpu = &sched->cpus.at[event->cpu];
	uint64_t flags = number(&format->flags, payload, 0);
	int32_t tid = int_of(&format->current, payload, event->tid);

	/* The idle task wakes others only to deliver what another CPU queued, in place of an interrupt. */
	readying->waker_kind = kinds[!!(flags & IN_HARD_INTERRUPT)][!!(flags & IN_SOFT_INTERRUPT)][tid > 0];
	if (sift_unlikely(cpu->tid != tid) && readying->waker_kind == SIFT_WAKER_TASK)
		return (readying->waker = sift_tasks_get_traced(sched->tasks, tid, (struct sift_bytes){ 0 }));
	readying->waker = (struct sift_task *[]){ NULL, cpu->task }[readying->waker_kind == SIFT_WAKER_TASK];
	return true;
}

static inline bool take_wakeup(struct sift_sched *sched, const struct sift_sched_format *format,
                               const struct sift_event *event, struct payload payload,
                               struct sift_sched_step *step)
{
	struct sift_task_state *state = state_of(sched, step->task);
	struct sift_task *waker;

	step->woken_by = SIFT_WAKER_NONE;
	if (!can_be_woken(sched, state) || event->time < state->since)
		return true;

	step->task->active |= format->kind == SIFT_SCHED_WAKEUP;
	state->doing = RUNNABLE;
	state->cpu = step->cpu;
	state->since = state->readying.time = event->time;
	state->readying.cause = format->kind == SIFT_SCHED_WAKEUP_NEW ? SIFT_CAUSE_NEW : SIFT_CAUSE_WAKEUP;
	if (!find_waker(sched, format, event, payload, &state->readying))
		return false;
	step->woken_by = state->readying.waker_kind;
	waker = state->readying.waker;
	return !sift_unlikely(waker && waker != sched->cpus.at[event->cpu].task) || waker == step->task ||
	       catch_running(sched, event, waker);
}

static bool look_up_born(struct sift_sched *sched, const struct sift_sched_format *format,
                         struct payload payload, struct sift_task **task)
{
	enum sift_birth birth =
		format->kind == SIFT_SCHED_FORK ? SIFT_BIRTH_FORK_EVENT : SIFT_BIRTH_FIRST_WAKEUP;
	int32_t tid = tid_of(&format->task, payload);

	*task = tid > 0 ? sift_tasks_get_born(sched->tasks, tid, comm_of(&format->task, payload), birth)
	                : NULL;
	return tid <= 0 || track(sched, *task);
}

static inline bool take_task_event(struct sift_sched *sched, const struct sift_sched_format *format,
                                   const struct sift_event *event, struct payload payload,
                                   struct sift_sched_step *step)
{
	bool is_birth = format->kind == SIFT_SCHED_FORK || format->kind == SIFT_SCHED_WAKEUP_NEW;
	struct sift_task_state *state;

	if (!(is_birth ? look_up_born(sched, format, payload, &step->task)
	               : look_up(sched, &format->task, payload, &step->task)))
		return false;
	if (!step->task) {
		step->kind = SIFT_SCHED_OTHER;
	} else if (format->kind == SIFT_SCHED_STAT_RUNTIME) {
		/* One CPU can bring the account of another's task up to date. */
		state = state_of(sched, step->task);
		step->cpu = state->doing == RUNNING && state->cpu >= 0 ? state->cpu : event->cpu;
		step->task->glimpsed = true;
		step->runtime_ns = number(&format->value, payload, 0);
		if (sift_unlikely(state->doing == RUNNABLE) && step->task->tid == event->tid)
			return catch_running(sched, event, step->task);
	} else {
		step->cpu = number(&format->value, payload, -1);
		if (format->kind == SIFT_SCHED_WAKEUP || format->kind == SIFT_SCHED_WAKEUP_NEW)
			return take_wakeup(sched, format, event, payload, step);
		/* A move that is part of the wakeup itself leaves no time to have run. */
		state = state_of(sched, step->task);
		if (format->kind == SIFT_SCHED_MIGRATE && state->doing == RUNNABLE)
			state->cpu = event->time - state->since < WAKEUP_NS ? step->cpu : -1;
	}
	return true;
}

static bool take_gap(struct sift_sched *sched, const struct sift_event *event)
{
	/* A record that cannot be decoded may have come after those that share its time. */
	uint64_t end = event->gap.end_ns + (event->gap.kind == SIFT_GAP_UNDECODABLE);

	if (event->gap.kind == SIFT_GAP_PARTIAL) {
		sched->partial_end = sift_max(sched->partial_end, end);
		return true;
	}
	sched->gap_end = sift_max(sched->gap_end, end);
	if (event->cpu < 0) {
		sched->blind_gap_end = sift_max(sched->blind_gap_end, end);
		return true;
	}
	if (!sift_vec_extend(&sched->cpus, event->cpu + (size_t)1))
		return false;
	sched->cpus.at[event->cpu].gap_end = sift_max(sched->cpus.at[event->cpu].gap_end, end);
	return true;
}

/* In a pipe, an event or its format can arrive at any time. */
static SIFT_COLD bool learn_format(struct sift_sched *sched, const struct sift_attr *attr)
{
	if (!sift_vec_extend(&sched->formats, attr->index + (size_t)1))
		return false;
	sched->formats.at[attr->index] = sift_sched_format_of(attr);
	if (sched->formats.at[attr->index].kind == SIFT_SCHED_SWITCH)
		sift_states_init(&sched->states, attr->tracepoint, sched->header);
	return true;
}

static inline bool take_sample(struct sift_sched *sched, const struct sift_event *event,
                               struct payload payload, struct sift_sched_step *step)
{
	const struct sift_attr *attr = event->attr;
	const struct sift_sched_format *format;

	if (sift_unlikely(attr->index >= sched->formats.len ||
	                  sched->formats.at[attr->index].tracepoint != attr->tracepoint) &&
	    !learn_format(sched, attr))
		return false;
	format = &sched->formats.at[attr->index];
	if (format->kind == SIFT_SCHED_OTHER)
		return true;
	if (sift_unlikely(event->cpu < 0 || !event->timed)) {
		sched->timeless++;
		return true;
	}
	if (!sift_vec_extend(&sched->cpus, event->cpu + (size_t)1))
		return false;
	step->kind = format->kind;
	return format->kind == SIFT_SCHED_SWITCH ? take_switch(sched, format, event, payload, step)
	                                         : take_task_event(sched, format, event, payload, step);
}

static SIFT_APART bool take_swapped_sample(struct sift_sched *sched, const struct sift_event *event,
                                           struct sift_sched_step *step)
{
	return take_sample(sched, event, payload_of(event), step);
}

struct sift_sched sift_sched_start(struct sift_tasks *tasks, const struct sift_header *header)
{
	return (struct sift_sched){ .tasks = tasks,
		                    .header = header,
		                    .by_records = sift_sched_needs_records(header) };
}

int sift_sched_feed(struct sift_sched *sched, const struct sift_event *event, struct sift_sched_step *step,
                    struct sift_error *err)
{
	step->kind = SIFT_SCHED_OTHER;
	if (event->frame.type == SIFT_RECORD_SAMPLE) {
		bool taken = sift_unlikely(event->swap)
		                     ? take_swapped_sample(sched, event, step)
		                     : take_sample(sched, event, (struct payload){ event->sample.raw, false },
		                                   step);

		return taken ? 0 : sift_no_memory(err);
	}
	if (sched->by_records && sift_event_is_switch(event) && event->tid > 0 && event->timed &&
	    !take_switch_record(sched, event, step))
		return sift_no_memory(err);
	if (event->frame.type == SIFT_RECORD_GAP && !take_gap(sched, event))
		return sift_no_memory(err);
	return 0;
}

struct sift_task *sift_sched_context(struct sift_sched *sched, const struct sift_event *event,
                                     enum sift_waker_kind *kind)
{
	const struct sift_sched_format *format = &sched->formats.at[event->attr->index];
	struct payload payload = payload_of(event);
	int32_t tid = int_of(&format->current, payload, event->tid);
	struct sift_readying readying;
	struct sift_task *task;

	if (!find_waker(sched, format, event, payload, &readying))
		return NULL;
	*kind = readying.waker_kind;
	if (tid <= 0)
		return sift_tasks_get(sched->tasks, 0, 0);
	task = sift_tasks_get_traced(sched->tasks, tid, (struct sift_bytes){ 0 });
	if (!task || (task->pid == -1 && !sift_tasks_identify(sched->tasks, task, event->pid, event->tid)))
		return NULL;
	task->glimpsed = true;
	return task;
}

uint64_t sift_sched_open_since(const struct sift_sched *sched)
{
	uint64_t since = UINT64_MAX;

	sift_vec_each(state, &sched->task_states)
		if (state->doing != UNKNOWN && state->doing != ASLEEP)
			since = sift_min(since, state->since);
	sift_vec_each(cpu, &sched->cpus)
		if (cpu->task)
			since = sift_min(since, cpu->since);
	return since;
}

uint64_t sift_sched_first_held_since(const struct sift_sched *sched, int32_t cpu)
{
	return (size_t)cpu < sched->cpus.len && sched->cpus.at[cpu].first_came_unseen
	               ? 0
	               : sift_sched_whole_since(sched);
}

bool sift_sched_holder_stayed(const struct sift_sched *sched, int32_t cpu)
{
	const struct sift_task *task = (size_t)cpu < sched->cpus.len ? sched->cpus.at[cpu].task : NULL;

	return !task || is_running_on(state_of(sched, task), cpu);
}

void sift_sched_free(struct sift_sched *sched)
{
	sift_vec_free(&sched->formats);
	sift_vec_free(&sched->task_states);
	sift_vec_free(&sched->cpus);
}

const char *sift_cause_name(enum sift_cause cause)
{
	static const char *const names[] = { "wakeup", "preempt", "new" };

	return names[cause];
}

const char *sift_waker_kind_name(enum sift_waker_kind kind)
{
	static const char *const names[] = { NULL, "task", "irq", "softirq" };

	return names[kind];
}
