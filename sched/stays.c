#include "sched/stays.h"

#include "sched/state.h"

struct cpu {
	struct sift_stay first, last; /* a start of 0 means that there is none */
	bool has_switched;
	bool is_shared; /* its samples are of several tasks, though it has no switch */
};

struct stays {
	sift_listeners listeners;
	const struct sift_sched *sched;
	SIFT_VEC(struct cpu) cpus;
	SIFT_VEC(int32_t) last_cpus; /* by task, where switches come from records */
};

/* The trace's start if all switches since are known, else 0. */
static uint64_t whole_since(const struct sift_sched *sched)
{
	if (sched->by_records || sched->of_chosen_tasks || sched->mismatches ||
	    sift_sched_missing_until(sched))
		return 0;
	return sched->header->health->start_ns;
}

static void judge(const struct sift_pass *pass, struct sift_stay *stay)
{
	stay->comm = stay->task ? stay->task->comm : NULL;
	stay->is_selected = stay->task && sift_id_set_has(&pass->filter->cpus, stay->cpu) &&
	                    sift_filter_task(pass->filter, stay->task);
}

static int tell(const struct stays *stays, struct sift_pass *pass, const struct sift_stay *stay)
{
	return stay->start_ns && stay->start_ns <= stay->end_ns
	               ? sift_listeners_tell(&stays->listeners, pass, stay)
	               : 0;
}

/*
 * A recorder turns events on one CPU at a time, and moves between CPUs to do so. So a task can seem to have
 * held several since the start, which the machine notices.
 */
static void follow_cpu(const struct sift_sched *sched, struct cpu *cpu, const struct sift_stay *left)
{
	const struct sift_arrival *in = &sched->step.in;

	if (!cpu->has_switched && !sched->cpus.at[left->cpu].first_came_unseen) {
		cpu->first = *left;
		cpu->first.start_ns = whole_since(sched);
		cpu->first.open_at_start = true;
	}
	cpu->has_switched = true;
	cpu->last = (struct sift_stay){ in->task, left->end_ns, .cpu = left->cpu, .prio = in->prio };
}

static int take_switch(struct stays *stays, struct sift_pass *pass, const struct sift_event *event)
{
	const struct sift_sched *sched = stays->sched;
	const struct sift_departure *out = &sched->step.out;
	const struct sift_task *next = sched->step.in.task;
	struct sift_stay left = { out->task,  out->arrived_ns, event->time,
		                  event->cpu, out->prio,       .state = out->state };

	judge(pass, &left);
	if (!sched->by_records) {
		if (!sift_vec_extend(&stays->cpus, event->cpu + (size_t)1))
			return sift_no_memory(pass->err);
		follow_cpu(sched, &stays->cpus.at[event->cpu], &left);
	} else if (next) {
		if (!sift_vec_extend(&stays->last_cpus, next->index + (size_t)1))
			return sift_no_memory(pass->err);
		stays->last_cpus.at[next->index] = event->cpu;
	}
	return tell(stays, pass, &left);
}

/* A CPU that never switches shows who holds it only by its samples. */
static int take_sample(struct stays *stays, struct sift_pass *pass, const struct sift_event *event)
{
	const struct sift_task *task = NULL;
	struct cpu *cpu = sift_vec_slot(&stays->cpus, event->cpu);

	if (!cpu)
		return sift_no_memory(pass->err);
	if (cpu->has_switched || event->tid < 0 || pass->tasks.namespaced)
		return 0;
	if (event->tid && !(task = sift_tasks_get(&pass->tasks, event->pid, event->tid)))
		return sift_no_memory(pass->err);
	cpu->is_shared |= cpu->last.start_ns && cpu->last.task != task;
	cpu->last = (struct sift_stay){ task, cpu->is_shared ? 0 : whole_since(stays->sched),
		                        .cpu = event->cpu, .prio = SIFT_NO_PRIO, .open_at_start = true };
	return 0;
}

static int take_event(void *state, struct sift_pass *pass, const struct sift_event *event)
{
	struct stays *stays = state;

	if (stays->sched->step.kind == SIFT_SCHED_SWITCH)
		return take_switch(stays, pass, event);
	if (event->frame.type == SIFT_RECORD_SAMPLE && event->cpu >= 0 && !stays->sched->by_records &&
	    !event->attr->is_off_cpu)
		return take_sample(stays, pass, event);
	return 0;
}

/* Events are turned off one CPU at a time too, so the last task to get a CPU may since have turned up
 * elsewhere. */
static bool has_stayed(const struct sift_sched *sched, const struct sift_stay *last)
{
	const struct sift_cpu_state *cpu =
		(size_t)last->cpu < sched->cpus.len ? &sched->cpus.at[last->cpu] : NULL;

	if (!cpu || !cpu->since)
		return !last->task || !last->task->active;
	if (cpu->task && cpu->task->dead)
		return false;
	/* Only a chosen task is seen to leave. */
	if (sched->of_chosen_tasks && (!cpu->task || is_bystander(sched, cpu->task)))
		return false;
	return is_followed(sched, cpu) &&
	       (!cpu->task || is_running_on(state_of(sched, cpu->task), last->cpu));
}

static int tell_last(const struct stays *stays, struct sift_pass *pass, struct sift_stay stay)
{
	stay.open_at_end = true;
	stay.end_ns = stay.task && stay.task->exited_ns ? stay.task->exited_ns
	                                                : sift_health_last_ns(pass->header->health);
	judge(pass, &stay);
	return stay.start_ns >= sift_sched_missing_until(stays->sched) && stay.start_ns < stay.end_ns
	               ? tell(stays, pass, &stay)
	               : 0;
}

static int finish(void *state, struct sift_pass *pass)
{
	const struct stays *stays = state;
	const struct sift_sched *sched = stays->sched;

	/* Where switches are missing, a task may have come or gone unseen. */
	if (sched->mismatches)
		return 0;
	sift_vec_each(cpu, &stays->cpus)
		if (cpu->first.start_ns < cpu->first.end_ns && tell(stays, pass, &cpu->first) < 0)
			return -1;
	sift_vec_each(cpu, &stays->cpus)
		if (cpu->last.start_ns && has_stayed(sched, &cpu->last) &&
		    tell_last(stays, pass, cpu->last) < 0)
			return -1;
	for (size_t i = 0; i < stays->last_cpus.len; i++) {
		const struct sift_task_state *known = state_of(sched, pass->tasks.all.at[i]);
		struct sift_stay stay = { pass->tasks.all.at[i], known->since, .cpu = stays->last_cpus.at[i],
			                  .prio = SIFT_NO_PRIO };

		if (known->doing == RUNNING && tell_last(stays, pass, stay) < 0)
			return -1;
	}
	return 0;
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct stays *stays = state;

	stays->sched = sift_pass_state(pass, &sift_sched_analysis);
	return 0;
}

static void free_state(void *state)
{
	struct stays *stays = state;

	sift_vec_free(&stays->cpus);
	sift_vec_free(&stays->last_cpus);
}

const struct sift_analysis sift_stays_analysis = {
	.size = sizeof(struct stays),
	SIFT_NEEDS(&sift_sched_analysis),
	.is_restartable = true,
	.start = start,
	.take_event = take_event,
	.finish = finish,
	.free = free_state,
};
