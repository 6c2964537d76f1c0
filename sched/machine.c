#include "decode/pass/loop.h"
#include "reader/header/command_line.h"
#include "reader/record/omission.h"
#include "sched/state.h"

/* Longer than the kernel takes to choose a CPU for a task that it wakes. */
#define WAKEUP_NS (100 * SIFT_US)

static SIFT_INLINE int32_t tid_of(const struct sift_bound *bound, enum sift_sched_field tid_at,
                                  struct sift_payload payload)
{
	return sift_load_u32(payload.raw.at + bound->fields[tid_at].offset, payload.swap);
}

static SIFT_INLINE struct sift_bytes comm_of(const struct sift_bound *bound, enum sift_sched_field tid_at,
                                             struct sift_payload payload)
{
	return sift_bound_bytes(bound, tid_at + SIFT_SCHED_COMM, payload);
}

/* A task is woken, and gets its CPU, before any sample of its own can say which cgroup it is in. */
static SIFT_COLD void foresee_cgroup(const struct sift_sched *sched, struct sift_task *task)
{
	const struct sift_first_cgroup *first =
		task && !task->cgroup && (sched->by_records || !sched->tasks->namespaced)
			? sift_map_get(&sched->header->first_cgroups, (uint32_t)task->tid)
			: NULL;

	if (first)
		task->cgroup = sift_tasks_cgroup(sched->tasks, first->id);
}

/* Sets *@task to the one whose fields begin at @tid_at, which for the idle task is NULL. */
static SIFT_INLINE bool look_up(struct sift_sched *sched, const struct sift_bound *bound,
                                enum sift_sched_field tid_at, struct sift_payload payload,
                                struct sift_task **task)
{
	int32_t tid = tid_of(bound, tid_at, payload);

	*task = tid > 0 ? sift_tasks_get_traced(sched->tasks, tid, comm_of(bound, tid_at, payload)) : NULL;
	if (sift_unlikely(sched->foresees_cgroups))
		foresee_cgroup(sched, *task);
	return tid <= 0 || track(sched, *task);
}

static inline enum sift_task_doing doing_after(struct sift_state left)
{
	if (left.letter != 'R')
		return ASLEEP;
	return left.doubtful ? MAYBE_RUNNABLE : RUNNABLE;
}

/*
 * The task that died before @task is let go: analyses have had all of its steps. Not so if switches come from
 * records, which can take another task for it where some are lost.
 */
static SIFT_COLD void take_death(struct sift_sched *sched, struct sift_task *task)
{
	struct sift_task *earlier = sched->last_dead;

	sched->last_dead = task;
	if (!earlier || sched->by_records || state_of(sched, earlier)->doing != ASLEEP)
		return;
	*state_of(sched, earlier) = (struct sift_task_state){ 0 };
	sift_pass_retire(sched->pass, earlier, earlier->born_ns > sift_sched_missing_until(sched));
}

static SIFT_INLINE void depart(struct sift_sched *sched, const struct sift_event *event,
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
	state->doing = doing_after(left);
	state->has_left = true;
	state->readying = (struct sift_readying){ .time = event->time, .cause = SIFT_CAUSE_PREEMPT };
	task->dead = sift_state_is_final(left.letter);
	if (sift_unlikely(task->dead))
		take_death(sched, task);
}

/*
 * While some CPUs are missing, a task may have run there unseen. Not so one that was woken for an idle CPU
 * and was the next to get it, since a CPU's only task is never taken away. Before the kernel has chosen,
 * though, sched_waking names the task's last CPU.
 */
static SIFT_COLD bool may_have_run_elsewhere(const struct sift_sched *sched, const struct sift_event *event,
                                             const struct sift_task_state *state,
                                             const struct sift_departure *out)
{
	const struct sift_cpu_state *cpu = &sched->cpus.at[event->cpu];
	uint64_t idle_ns = cpu->first_switch_ns == event->time ? cpu->heard_ns : out->arrived_ns;
	bool was_idle = !out->task && idle_ns && idle_ns <= state->since;

	return !was_idle || state->cpu != event->cpu || state->moved_ns >= state->since ||
	       state->readying.cause == SIFT_CAUSE_PREEMPT || (sched->has_waking && !sched->has_migrations);
}

static SIFT_INLINE void arrive(struct sift_sched *sched, const struct sift_event *event,
                               struct sift_sched_step *step)
{
	struct sift_arrival *in = &step->in;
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
	     (sched->by_records || may_have_run_elsewhere(sched, event, state, &step->out))) ||
	    (sift_unlikely(sched->of_chosen_tasks) && is_bystander(sched, in->task)))
		in->verdict = SIFT_ACROSS_GAP;
	else
		in->verdict = runnable ? SIFT_MEASURED : SIFT_NO_START;
	state->doing = RUNNING;
	state->cpu = event->cpu;
	state->since = event->time;
	state->waking.time = 0;
}

/* The task that the CPU was running must have left unseen. Returns it, unless it has shown up elsewhere. */
static SIFT_COLD struct sift_task *lose_track(struct sift_sched *sched, int32_t cpu_number,
                                              const struct sift_task *leaver)
{
	struct sift_cpu_state *cpu = &sched->cpus.at[cpu_number];
	struct sift_task_state *state = cpu->task && !cpu->task->dead ? state_of(sched, cpu->task) : NULL;

	if (!cpu->since && leaver)
		cpu->first_came_unseen = leaver->born_ns || state_of(sched, leaver)->since;
	if (is_followed(sched, cpu)) {
		sched->mismatches++;
		sched->of_chosen_tasks |= !sched->idle_has_left;
	}
	if (!state || !is_running_on(state, cpu_number))
		return NULL;
	state->doing = UNKNOWN;
	return cpu->task;
}

/* The record of this switch follows, and names the task as the sample does. */
static SIFT_COLD bool note_leaving(struct sift_sched *sched, const struct sift_event *event,
                                   struct sift_state left)
{
	const struct sift_task *task = sift_tasks_get(sched->tasks, event->pid, event->tid);
	if (!track(sched, task))
		return false;
	state_of(sched, task)->leaving = left;
	return true;
}

/* The sample calls @task otherwise than its fields do, or is the first to give its pid. */
static bool identify(struct sift_sched *sched, struct sift_task *task, const struct sift_event *event)
{
	if (event->sample.cgroup)
		task->cgroup = sift_tasks_cgroup(sched->tasks, event->sample.cgroup);
	return sift_tasks_identify(sched->tasks, task, event->pid, event->tid);
}

static SIFT_INLINE bool take_switch(struct sift_sched *sched, const struct sift_bound *bound,
                                    const struct sift_event *event, struct sift_payload payload,
                                    struct sift_sched_step *step)
{
	struct sift_cpu_state *cpu = &sched->cpus.at[event->cpu];
	struct sift_departure *out = &step->out;
	struct sift_arrival *in = &step->in;
	struct sift_state left;

	if (!look_up(sched, bound, SIFT_SCHED_PREV_TID, payload, &out->task))
		return false;
	if (out->task && sift_unlikely(out->task->pid == -1 || out->task->tid != event->tid) &&
	    !identify(sched, out->task, event))
		return false;
	if (!look_up(sched, bound, SIFT_SCHED_TID, payload, &in->task))
		return false;
	left = sift_states_read(&sched->states, sift_bound_number(bound, SIFT_SCHED_VALUE, payload, 0),
	                        !out->task);
	if (sift_unlikely(sched->by_records))
		return note_leaving(sched, event, left);
	step->kind = SIFT_SCHED_SWITCH;
	out->state = left.letter;
	out->prio = sift_bound_int32(bound, SIFT_SCHED_PREV_PRIO, payload, SIFT_NO_PRIO);
	in->prio = sift_bound_int32(bound, SIFT_SCHED_PRIO, payload, SIFT_NO_PRIO);

	out->arrived_ns = 0;
	step->vanished = NULL;
	if (event->time >= cpu->since) {
		if (sift_unlikely(cpu->task != out->task))
			step->vanished = lose_track(sched, event->cpu, out->task);
		else if (is_followed(sched, cpu))
			out->arrived_ns = cpu->since;
		else if (!cpu->since)
			cpu->first_switch_ns = event->time;
		cpu->task = in->task;
		cpu->tid = tid_of(bound, SIFT_SCHED_TID, payload);
		cpu->since = event->time;
	}
	if (out->task)
		depart(sched, event, out, left);
	else
		sched->idle_has_left = true;
	if (in->task)
		arrive(sched, event, step);
	return true;
}

/* Ends the stay of @task, which a record has told of. */
static void depart_by_record(struct sift_sched *sched, const struct sift_event *event, struct sift_task *task,
                             struct sift_state left, struct sift_sched_step *step)
{
	const struct sift_task_state *state = state_of(sched, task);

	*step = (struct sift_sched_step){ SIFT_SCHED_SWITCH, event,
		                          .out = { task, .prio = SIFT_NO_PRIO, .state = left.letter },
		                          .in.prio = SIFT_NO_PRIO };
	if (state->doing == RUNNING && state->since >= sched->gap_end && state->since <= event->time)
		step->out.arrived_ns = state->since;
	depart(sched, event, &step->out, left);
}

static bool take_switch_in(struct sift_sched *sched, const struct sift_event *event, struct sift_task *task,
                           struct sift_sched_step *step)
{
	struct sift_task_state *state = state_of(sched, task);

	*step = (struct sift_sched_step){ SIFT_SCHED_SWITCH, event, .out.prio = SIFT_NO_PRIO,
		                          .in = { task, .prio = SIFT_NO_PRIO } };
	arrive(sched, event, step);
	state->cpu = -1;
	state->leaving.letter = 0;
	state->has_own_records = event->frame.type == SIFT_RECORD_SWITCH;
	if (event->cpu < 0)
		return true;
	if (!sift_vec_extend(&sched->cpus, event->cpu + (size_t)1))
		return false;
	sched->cpus.at[event->cpu].last_in = task;
	return true;
}

static void take_switch_out(struct sift_sched *sched, const struct sift_event *event, struct sift_task *task,
                            struct sift_sched_step *step)
{
	struct sift_task_state *state = state_of(sched, task);
	struct sift_state left = state->leaving;

	if (event->context_switch.preempted)
		left = (struct sift_state){ .letter = 'R' };
	else if (!left.letter)
		left = (struct sift_state){ .letter = SIFT_ASLEEP };
	state->leaving.letter = 0;
	depart_by_record(sched, event, task, left, step);
}

static bool take_switch_record(struct sift_sched *sched, const struct sift_event *event,
                               struct sift_sched_step *step)
{
	struct sift_task *task;

	/* A thread gives up its tid just before it leaves for the last time. */
	if (event->tid < 0 && event->context_switch.out && (size_t)event->cpu < sched->cpus.len) {
		task = sched->cpus.at[event->cpu].last_in;
		if (task && task->exited && state_of(sched, task)->doing == RUNNING)
			depart_by_record(sched, event, task, (struct sift_state){ .letter = 'X' }, step);
	}
	if (event->tid <= 0)
		return true;
	task = sift_tasks_get(sched->tasks, event->pid, event->tid);
	if (!track(sched, task))
		return false;
	foresee_cgroup(sched, task);
	if (!event->context_switch.out)
		return take_switch_in(sched, event, task, step);
	take_switch_out(sched, event, task, step);
	return true;
}

/* The kernel stops recording a chosen task as it exits, so its last switch-out has no record. */
static SIFT_COLD void take_exit(struct sift_sched *sched, const struct sift_event *event,
                                struct sift_sched_step *step)
{
	struct sift_task *task = sift_tasks_find(sched->tasks, event->lineage.tid);

	if (!task || task->slot >= sched->task_states.len || !state_of(sched, task)->has_own_records ||
	    state_of(sched, task)->doing != RUNNING)
		return;
	depart_by_record(sched, event, task, (struct sift_state){ .letter = 'X' }, step);
	task->dead = false; /* others may still wake it */
}

static SIFT_INLINE bool take_runtime(struct sift_sched *sched, const struct sift_bound *bound,
                                     const struct sift_event *event, struct sift_payload payload,
                                     struct sift_sched_step *step)
{
	const struct sift_task_state *state;

	if (!look_up(sched, bound, SIFT_SCHED_TID, payload, &step->task))
		return false;
	if (!step->task)
		return true;
	/* One CPU can bring the account of another's task up to date. */
	state = state_of(sched, step->task);
	step->kind = SIFT_SCHED_STAT_RUNTIME;
	step->cpu = state->doing == RUNNING && state->cpu >= 0 ? state->cpu : event->cpu;
	step->task->seen_on_cpu = true;
	step->runtime_ns = sift_bound_number(bound, SIFT_SCHED_VALUE, payload, 0);
	if (sift_unlikely(state->doing == RUNNABLE) && step->task->tid == event->tid)
		return sift_sched_catch_running(sched, event, step->task);
	return true;
}

static SIFT_INLINE bool take_wakeup(struct sift_sched *sched, const struct sift_bound *bound,
                                    const struct sift_event *event, struct sift_payload payload,
                                    struct sift_sched_step *step)
{
	if (!look_up(sched, bound, SIFT_SCHED_TID, payload, &step->task))
		return false;
	if (!step->task)
		return true;
	step->kind = SIFT_SCHED_WAKEUP;
	return sift_sched_take_wakeup(sched, bound, event, payload, step);
}

static bool take_migration(struct sift_sched *sched, const struct sift_bound *bound,
                           const struct sift_event *event, struct sift_payload payload,
                           struct sift_sched_step *step)
{
	struct sift_task_state *state;

	if (!look_up(sched, bound, SIFT_SCHED_TID, payload, &step->task))
		return false;
	if (!step->task)
		return true;
	step->kind = SIFT_SCHED_MIGRATE;
	step->cpu = sift_bound_int32(bound, SIFT_SCHED_VALUE, payload, -1);
	step->from_cpu = sift_bound_int32(bound, SIFT_SCHED_FROM_CPU, payload, -1);
	state = state_of(sched, step->task);
	if (state->doing != RUNNABLE)
		return true;
	state->cpu = step->cpu;
	/* A move that is part of the wakeup leaves no time to have run. One to this CPU may be a later pull.
	 */
	if (event->time - state->since >= WAKEUP_NS || step->cpu == event->cpu)
		state->moved_ns = event->time;
	return true;
}

static SIFT_COLD bool take_birth(struct sift_sched *sched, const struct sift_bound *bound,
                                 const struct sift_event *event, struct sift_sched_step *step)
{
	struct sift_payload payload = sift_payload_of(event);
	int32_t tid = tid_of(bound, SIFT_SCHED_TID, payload);
	bool is_fork = bound->tag == SIFT_SCHED_FORK;

	if (tid <= 0)
		return true;
	step->task = sift_tasks_get_born(sched->tasks, tid, comm_of(bound, SIFT_SCHED_TID, payload),
	                                 is_fork ? SIFT_BIRTH_FORK_EVENT : SIFT_BIRTH_FIRST_WAKEUP);
	if (!track(sched, step->task))
		return false;
	step->kind = bound->tag;
	step->cpu = -1;
	return is_fork || sift_sched_take_wakeup(sched, bound, event, payload, step);
}

static bool take_gap(struct sift_sched *sched, const struct sift_event *event)
{
	/* A record that cannot be decoded may have come after those that share its time. */
	uint64_t end = event->gap.end_ns + (event->gap.kind == SIFT_GAP_UNDECODABLE);

	if (event->gap.kind == SIFT_GAP_PARTIAL) {
		if (!sched->header->is_pinned)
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

static bool omit_cpu(struct sift_sched *sched, uint64_t number)
{
	struct sift_cpu_state *cpu;

	if (number >= SIFT_MAX_CPUS)
		return true;
	if (!(cpu = sift_vec_slot(&sched->cpus, number)))
		return false;
	cpu->gap_end = sift_max(cpu->gap_end, cpu->since + 1);
	sched->mismatches++;
	return true;
}

static SIFT_COLD bool take_omission(struct sift_sched *sched, const struct sift_event *event,
                                    struct sift_sched_step *step)
{
	struct sift_omission omission = sift_omission_of(&event->frame, event->swap);
	int32_t tid = omission.value;

	if (omission.kind == SIFT_OMITS_CPU)
		return omit_cpu(sched, omission.value);
	if (omission.kind != SIFT_OMITS_TASK || tid <= 0)
		return true;
	step->task = sched->by_records ? sift_tasks_get(sched->tasks, -1, tid)
	                               : sift_tasks_get_traced(sched->tasks, tid, (struct sift_bytes){ 0 });
	if (!track(sched, step->task))
		return false;
	step->kind = SIFT_SCHED_OMISSION;
	state_of(sched, step->task)->doing = UNKNOWN;
	state_of(sched, step->task)->waking.time = 0;
	return true;
}

static inline bool take_record(struct sift_sched *sched, const struct sift_event *event,
                               struct sift_sched_step *step)
{
	switch (event->frame.type) {
	case SIFT_RECORD_SWITCH:
	case SIFT_RECORD_SWITCH_CPU_WIDE:
		return !sched->by_records || !event->timed || take_switch_record(sched, event, step);
	case SIFT_RECORD_EXIT:
		if (sched->by_records && event->timed)
			take_exit(sched, event, step);
		return true;
	case SIFT_RECORD_GAP:
		return take_gap(sched, event);
	case SIFT_RECORD_LOST_SAMPLES:
		return take_omission(sched, event, step);
	default:
		return true;
	}
}

static SIFT_COLD const struct sift_bound *bind(struct sift_sched *sched, const struct sift_attr *attr)
{
	const struct sift_bound *bound = sift_binder_add(&sched->binder, attr);

	if (bound && bound->tag == SIFT_SCHED_SWITCH)
		sift_states_init(&sched->states, attr->tracepoint, sched->header);
	return bound;
}

/* Each kind of event has a copy of this, so that the processor can predict whom it calls. */
static SIFT_INLINE int tell(struct sift_sched *sched, struct sift_pass *pass, bool has_memory)
{
	if (!has_memory)
		return sift_no_memory(pass->err);
	return sift_listeners_tell(&sched->listeners[sched->step.kind], pass, &sched->step);
}

static SIFT_INLINE int take_sample(struct sift_sched *sched, struct sift_pass *pass,
                                   const struct sift_event *event, struct sift_payload payload,
                                   struct sift_sched_step *step)
{
	const struct sift_bound *bound = sift_binder_find(&sched->binder, event->attr);

	if (!bound && !(bound = bind(sched, event->attr)))
		return sift_no_memory(pass->err);
	if (bound->tag == SIFT_SCHED_OTHER)
		return 0;
	if (sift_unlikely((size_t)event->cpu >= sched->cpus.len || !event->timed ||
	                  !sched->cpus.at[event->cpu].heard_ns)) {
		if (event->cpu < 0 || !event->timed) {
			sched->timeless++;
			return 0;
		}
		if (!sift_vec_extend(&sched->cpus, event->cpu + (size_t)1))
			return sift_no_memory(pass->err);
		sched->cpus.at[event->cpu].heard_ns = event->time;
	}
	sched->cpus.at[event->cpu].last_heard_ns = event->time;
	/* The commonest come first. */
	if (bound->tag == SIFT_SCHED_SWITCH)
		return tell(sched, pass, take_switch(sched, bound, event, payload, step));
	if (bound->tag == SIFT_SCHED_STAT_RUNTIME)
		return tell(sched, pass, take_runtime(sched, bound, event, payload, step));
	if (bound->tag == SIFT_SCHED_WAKING || bound->tag == SIFT_SCHED_WAKEUP)
		return tell(sched, pass, take_wakeup(sched, bound, event, payload, step));
	if (bound->tag == SIFT_SCHED_MIGRATE)
		return tell(sched, pass, take_migration(sched, bound, event, payload, step));
	if (bound->tag == SIFT_SCHED_FORK || bound->tag == SIFT_SCHED_WAKEUP_NEW)
		return tell(sched, pass, take_birth(sched, bound, event, step));
	sift_sched_take_handler(sched, bound, event);
	return 0;
}

static SIFT_COLD int take_swapped_sample(struct sift_sched *sched, struct sift_pass *pass,
                                         const struct sift_event *event, struct sift_sched_step *step)
{
	return take_sample(sched, pass, event, sift_payload_of(event), step);
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	const struct sift_header *header = pass->header;
	const struct sift_attr *source = sift_sched_switch_source(header);
	struct sift_sched *sched = state;

	*sched = (struct sift_sched){
		.step.event = &pass->recording->event,
		.pass = pass,
		.tasks = &pass->tasks,
		.header = header,
		.by_records = sift_sched_needs_records(header),
		.foresees_cgroups = header->first_cgroups.len,
		.has_migrations = sift_sched_find(header, SIFT_SCHED_MIGRATE),
		.has_waking = sift_sched_find(header, SIFT_SCHED_WAKING),
		.has_handler_exits = sift_sched_find(header, SIFT_SCHED_HANDLER_EXIT),
		.has_one_cpu = sift_member(sift_header_feature(header, SIFT_FEATURE_NRCPUS), "online").u == 1,
		.binder.bindings = sift_sched_bindings,
	};
	if (!source)
		return 0;
	sched->of_chosen_tasks = source->follows_tasks;
	sched->follows_children = source->flags & SIFT_ATTR_INHERIT;
	if (!header->is_pinned && sift_recorded_on_some_cpus(header, source))
		sched->partial_end = SIFT_TIME_RESERVED;
	return 0;
}

static int take_event(void *state, struct sift_pass *pass, const struct sift_event *event)
{
	struct sift_sched *sched = state;
	struct sift_sched_step *step = &sched->step;

	step->kind = SIFT_SCHED_OTHER;
	if (event->frame.type != SIFT_RECORD_SAMPLE)
		return tell(sched, pass, take_record(sched, event, step));
	if (sift_unlikely(event->swap))
		return take_swapped_sample(sched, pass, event, step);
	return take_sample(sched, pass, event, (struct sift_payload){ event->sample.raw, false }, step);
}

SIFT_DEFINE_LOOP(loop, take_event)

/* Of a slice or a delay. */
static uint64_t open_since(const void *machine)
{
	const struct sift_sched *sched = machine;
	uint64_t since = UINT64_MAX;

	sift_vec_each(state, &sched->task_states)
		if (state->doing != UNKNOWN && state->doing != ASLEEP)
			since = sift_min(since, state->since);
	sift_vec_each(cpu, &sched->cpus)
		if (cpu->task)
			since = sift_min(since, cpu->since);
	return since;
}

struct sift_readying sift_sched_readying(const struct sift_sched *sched, const struct sift_task *task)
{
	const struct sift_task_state *state =
		task->slot < sched->task_states.len ? state_of(sched, task) : NULL;

	if (!state || state->doing != RUNNABLE || task->exited ||
	    state->since < sift_sched_missing_until(sched) || sift_sched_was_woken_unwatched(sched, state))
		return (struct sift_readying){ 0 };
	return state->readying;
}

struct sift_open_delay sift_sched_open_delay(const struct sift_sched *sched, const struct sift_task *task)
{
	const struct sift_task_state *state =
		sift_sched_readying(sched, task).time ? state_of(sched, task) : NULL;

	if (!state || (size_t)state->cpu >= sched->cpus.len || sched->mismatches || sched->of_chosen_tasks)
		return (struct sift_open_delay){ 0 };
	return (struct sift_open_delay){ state->since,
		                         sift_max(sched->cpus.at[state->cpu].last_heard_ns, state->since),
		                         state->cpu };
}

static void free_state(void *state)
{
	struct sift_sched *sched = state;

	sift_binder_free(&sched->binder);
	sift_vec_free(&sched->task_states);
	sift_vec_free(&sched->cpus);
}

const struct sift_analysis sift_sched_analysis = {
	.size = sizeof(struct sift_sched),
	.is_restartable = true,
	.start = start,
	.take_event = take_event,
	.loop = loop,
	.open_since = open_since,
	.free = free_state,
};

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
