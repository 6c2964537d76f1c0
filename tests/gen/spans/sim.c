/* The machine's clock, its gaps and its scheduler. */
#include <stdlib.h>

#include "tests/gen/spans/machine.h"

#define FIRST_TID 100
#define TASKS_PER_CPU 6
#define WARM_UP_STEPS 200

static const char *const comms[] = { "web", "web-worker", "db", "cache" };

struct origin machine_here(const struct span_machine *m)
{
	const struct sim_task *task = m->cpu->task;

	return (struct origin){ m->now, m->cpu - m->cpus, task ? task->pid : 0, task ? task->thread.tid : 0 };
}

bool machine_is_whole(const struct span_machine *m)
{
	return m->now >= m->start_ns && m->now >= m->cpu->gap_end;
}

bool machine_tick(struct span_machine *m, bool is_recorded)
{
	m->now += rng_spread(&m->rng, 4, 13);
	if (!is_recorded)
		return false;
	if (!machine_is_whole(m)) {
		m->cpu->lost += m->now >= m->start_ns;
		return false;
	}
	m->cpu->last_ns = m->now;
	m->samples++;
	return true;
}

bool machine_hides(const struct span_machine *m, uint64_t time)
{
	return time < m->start_ns || m->open_gaps || time < m->gap_end;
}

void machine_begin(struct span_machine *m, struct activity *activity, enum span_family family,
                   const char *name, uint64_t number)
{
	struct origin at = machine_here(m);

	*activity = (struct activity){
		{ family, .figures = { NO_FIGURE, NO_FIGURE, NO_FIGURE, NO_FIGURE }, at.tid, at.pid, at.cpu,
		  at.time },
		.is_on = true,
		.number = number,
	};
	memcpy(activity->span.name, name, strlen(name));
}

void machine_end(struct span_machine *m, struct activity *activity)
{
	struct true_span *span = &activity->span;
	bool is_of_cpu = span->family == SPANS_OF_INTERRUPTS && strcmp(span->labels[0], "work") != 0;

	activity->is_on = false;
	span->end_ns = m->now;
	span->is_hidden = is_of_cpu ? span->start_ns < m->start_ns || span->start_ns < m->cpu->gap_end
	                            : machine_hides(m, span->start_ns);
	if (m->now >= m->start_ns && has_family(m, span->family))
		m->options->take(m->options->context, span);
}

static void set_state(const struct span_machine *m, struct sim_task *task, int state)
{
	task->runnable_ns += task->state == RUNNABLE ? m->now - task->since_ns : 0;
	task->blocked_ns += task->state == ASLEEP ? m->now - task->since_ns : 0;
	task->since_ns = m->now;
	task->state = state;
}

void machine_wake(struct span_machine *m, struct sim_task *task, enum context context)
{
	if (machine_tick(m, m->options->has_switches))
		write_sched_waking(m->writer, machine_here(m), context, task->thread, 0);
	set_state(m, task, RUNNABLE);
}

/* NULL if there is none. */
static struct sim_task *any_task(struct span_machine *m, unsigned state)
{
	for (unsigned i = 0, first = any_below(m, m->task_count); i < m->task_count; i++)
		if (m->tasks[(first + i) % m->task_count].state == state)
			return &m->tasks[(first + i) % m->task_count];
	return NULL;
}

void machine_switch(struct span_machine *m, enum task_state state)
{
	struct sim_task *prev = m->cpu->task, *next = any_task(m, RUNNABLE);

	if (!next && (!prev || state == STATE_PREEMPTED))
		return;
	if (machine_tick(m, m->options->has_switches))
		write_sched_switch(m->writer, machine_here(m), prev ? prev->thread : IDLE_THREAD, state,
		                   next ? next->thread : IDLE_THREAD);
	if (prev)
		set_state(m, prev, state == STATE_PREEMPTED ? RUNNABLE : state == STATE_DEAD ? FREE : ASLEEP);
	if (next)
		set_state(m, next, RUNNING);
	m->cpu->task = next;
}

static bool is_in_use(const struct span_machine *m, uint32_t tid)
{
	for (const struct sim_task *task = m->tasks; task < m->tasks + m->task_count; task++)
		if (task->state != FREE && (task->thread.tid == tid || task->pid == tid))
			return true;
	return false;
}

struct sim_task *machine_fork(struct span_machine *m, bool is_thread)
{
	struct sim_task *parent = m->cpu->task, *child = any_task(m, FREE);
	uint32_t tid = FIRST_TID;

	if (!child)
		return NULL;
	while (is_in_use(m, tid))
		tid++;
	*child = (struct sim_task){ .thread = parent->thread,
		                    .pid = is_thread ? parent->pid : tid,
		                    .is_new = true };
	child->thread.tid = tid;
	machine_tick(m, true);
	write_fork(m->writer, machine_here(m), child->pid, tid);
	if (machine_tick(m, m->options->has_switches))
		write_sched_wakeup_new(m->writer, machine_here(m), child->thread, 0);
	set_state(m, child, RUNNABLE);
	return child;
}

/* Some places are left free. Every other user task is a thread of the one before it. */
static void add_tasks(struct span_machine *m)
{
	for (unsigned i = 0; i < m->task_count; i++) {
		struct sim_task *task = &m->tasks[i];
		unsigned place = i % (TASKS_PER_CPU + 1);

		if (place == TASKS_PER_CPU)
			continue;
		*task = (struct sim_task){ RUNNABLE, USER, { FIRST_TID + i, "", 120 }, .pid = FIRST_TID + i };
		if (place == 4 && has_family(m, SPANS_OF_INTERRUPTS))
			task->kind = WORKER;
		if (has_family(m, SPANS_OF_EXITS) &&
		    (place == 5 || m->options->families == 1U << SPANS_OF_EXITS))
			task->kind = VCPU;
		task->pid -= place == 1 && task->kind == USER;
		snprintf(task->thread.comm, sizeof task->thread.comm, "%s",
		         task->kind == WORKER ? "kworker/0:1"
		         : task->kind == VCPU ? "vcpu"
		                              : comms[place % COUNT(comms)]);
		write_comm(m->writer, (struct origin){ 0, 0, task->pid, task->thread.tid },
		           task->thread.comm);
	}
}

static void add_events(struct writer *w, const struct span_sim_options *options)
{
	static const char *const patterns[SPAN_FAMILIES] = {
		"raw_syscalls:*", "irq:* irq_vectors:* workqueue:*", "block:*", "lock:* syscalls:*_futex",
		"kvm:*",
	};

	for (unsigned family = 0; family < SPAN_FAMILIES; family++)
		if (options->families >> family & 1)
			writer_add_tracepoints(w, patterns[family],
			                       options->has_stacks ? PERF_SAMPLE_CALLCHAIN : 0);
	if (options->has_switches)
		writer_add_sched_events(w, SCHED_SWITCH | SCHED_WAKING | SCHED_WAKEUP_NEW);
	/* perf goes by this for the reasons of exits. */
	put_feature_text(writer_add_feature(w, FEATURE_CPUID),
	                 options->is_amd ? "AuthenticAMD,23,1,2" : "GenuineIntel,6,85,4");
}

static void end_gap(struct span_machine *m)
{
	write_lost(m->writer, AT(++m->now, m->cpu - m->cpus, 0), m->cpu->lost + 1);
	m->gap_end = m->cpu->gap_end = m->now++;
	m->cpu->lost = 0;
	m->open_gaps--;
}

/* A gap runs from its CPU's last record, so it begins only right after one. */
static void step_gap(struct span_machine *m)
{
	if (m->cpu->gap_end == UINT64_MAX && one_in(m, 6)) {
		end_gap(m);
	} else if (m->cpu->last_ns == m->now && one_in(m, m->options->loss)) {
		m->cpu->gap_end = UINT64_MAX;
		m->open_gaps++;
	}
}

/* Futexes are woken by those who call for that. */
static void step_timer(struct span_machine *m)
{
	struct sim_task *task = any_task(m, ASLEEP);

	if (task && (!task->lock.is_on || one_in(m, 8)))
		machine_wake(m, task, IN_HARDIRQ);
}

static void step(struct span_machine *m)
{
	struct sim_task *task;

	m->cpu = &m->cpus[any_below(m, m->options->file.cpus)];
	task = m->cpu->task;
	if (one_in(m, 6))
		step_timer(m);
	else if (has_family(m, SPANS_OF_REQUESTS) &&
	         one_in(m, m->options->families & ~(1U << SPANS_OF_REQUESTS) ? 8 : 2))
		step_disk(m);
	else if (has_family(m, SPANS_OF_INTERRUPTS) && step_interrupt(m))
		;
	else if (!task || one_in(m, 16))
		machine_switch(m, task ? STATE_PREEMPTED : STATE_RUNNING);
	else
		(task->kind == USER ? step_user : task->kind == WORKER ? step_worker : step_vcpu)(m, task);
	step_gap(m);
}

void span_sim_run(const char *path, const struct span_sim_options *options)
{
	unsigned cpus = options->file.cpus;
	struct span_machine m = {
		options,
		writer_open(path, &options->file),
		{ options->seed },
		.now = 1000000000,
		.start_ns = UINT64_MAX,
		.cpus = must_calloc(cpus, sizeof *m.cpus),
		.task_count = cpus * (TASKS_PER_CPU + 1),
	};
	struct recorder *recorder;

	m.tasks = must_calloc(m.task_count, sizeof *m.tasks);
	add_events(m.writer, options);
	if (options->has_stacks)
		write_kernel_map(m.writer, KERNEL_TEXT, 16 << 20);
	add_tasks(&m);
	recorder = recorder_start(m.writer, &options->file, &options->recorder, options->seed);
	for (unsigned i = 0; i < WARM_UP_STEPS * cpus; i++)
		step(&m);
	m.start_ns = ++m.now;
	while (m.samples < options->samples || m.open_gaps)
		step(&m);
	recorder_stop(recorder);
	writer_close(m.writer);
	free(m.tasks);
	free(m.cpus);
}
