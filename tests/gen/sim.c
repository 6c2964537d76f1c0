/* What the machine's tasks and its scheduler do. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/gen/machine.h"
#include "tests/gen/off_cpu.h"

#define BOOT_TO_TRACE_NS UINT64_C(1000000000000)

static const char *const names[] = {
	"nginx", "postgres", "kworker/u8:", "java", "cc1", "Web Content", "rcu"
};

static struct cpu *any_cpu(struct machine *m)
{
	return &m->cpus[rng_below(&m->rng, m->cpu_count)];
}

static void plan_step(struct machine *m, struct cpu *cpu, uint64_t time)
{
	cpu->next_step = time;
	for (unsigned node = (m->cpu_count + cpu->id) / 2; node; node /= 2) {
		unsigned left = m->agenda[2 * node], right = m->agenda[2 * node + 1];

		m->agenda[node] = m->cpus[left].next_step <= m->cpus[right].next_step ? left : right;
	}
}

static void pick_name(struct machine *m, struct task *task)
{
	const char *stem = names[rng_below(&m->rng, COUNT(names))];

	snprintf(task->thread.comm, sizeof task->thread.comm, "%s%u", stem, (unsigned)rng_below(&m->rng, 8));
}

static uint32_t pick_tid(struct machine *m)
{
	struct task *dead = m->dead;
	uint32_t tid;

	if (!dead || rng_one_in(&m->rng, 2))
		return m->next_tid += 1 + rng_below(&m->rng, 20);
	tid = dead->thread.tid;
	m->dead = dead->next;
	free(dead);
	return tid;
}

/* A thread of @parent or a new process, with the name of @parent if there is one. */
static struct task *create_task(struct machine *m, struct task *parent)
{
	struct task *task = must_calloc(1, sizeof *task);

	if (parent)
		task->thread = parent->thread;
	else
		pick_name(m, task);
	task->pid = task->thread.tid = pick_tid(m);
	task->thread.prio = rng_one_in(&m->rng, 16) ? REALTIME_PRIO : NORMAL_PRIO;
	task->cpu = any_cpu(m)->id;
	if (parent && rng_one_in(&m->rng, 2)) {
		task->pid = parent->pid;
		parent->has_threads = true;
	}
	m->alive++;
	observe_birth(m, task);
	return task;
}

static void bury(struct machine *m, struct task *task)
{
	/* Its threads may live on, and they keep the number in use as their pid. */
	if (task->has_threads) {
		free(task);
		return;
	}
	task->next = m->dead;
	m->dead = task;
}

/* Queues are first come, first served within a priority. An idle CPU takes 1 to 130 µs to respond. */
static void enqueue(struct machine *m, struct task *task)
{
	struct cpu *cpu = &m->cpus[task->cpu];
	struct task **link = &cpu->queue;

	if (!cpu->current && !cpu->queue)
		plan_step(m, cpu, m->now + rng_spread(&m->rng, 10, 17));
	while (*link && (*link)->thread.prio <= task->thread.prio)
		link = &(*link)->next;
	task->next = *link;
	*link = task;
}

static struct task *dequeue(struct cpu *cpu)
{
	struct task *task = cpu->queue;

	if (task)
		cpu->queue = task->next;
	return task;
}

static void migrate(struct machine *m, struct cpu *cpu, struct task *task, unsigned to_cpu)
{
	if (task->cpu != to_cpu)
		observe_migration(m, cpu, task, to_cpu);
	task->cpu = to_cpu;
}

/* Runs the next task, and leaves the current one in @state. */
static void schedule(struct machine *m, struct cpu *cpu, enum task_state state)
{
	struct task *prev = cpu->current, *next = dequeue(cpu);

	observe_switch(m, cpu, state, next);
	cpu->current = next;
	if (!prev)
		return;
	if (state == STATE_RUNNING || state == STATE_PREEMPTED) {
		prev->delay = (struct true_delay){ .start_ns = m->now, .cause = CAUSE_PREEMPT };
		enqueue(m, prev);
	} else if (prev->exiting) {
		bury(m, prev);
	} else {
		m->sleepers[m->sleeper_count++] = prev;
	}
}

static void tick(struct machine *m, struct cpu *cpu)
{
	observe_runtime(m, cpu);
	if (cpu->queue && rng_one_in(&m->rng, 2))
		schedule(m, cpu, rng_one_in(&m->rng, 4) ? STATE_RUNNING : STATE_PREEMPTED);
}

static void fall_asleep(struct machine *m, struct cpu *cpu)
{
	observe_runtime(m, cpu);
	schedule(m, cpu, rng_one_in(&m->rng, 5) ? STATE_UNINTERRUPTIBLE : STATE_SLEEPING);
}

static enum context pick_context(struct machine *m, const struct cpu *cpu)
{
	if (cpu->current && !rng_one_in(&m->rng, 3))
		return IN_TASK;
	return rng_one_in(&m->rng, 3) ? IN_SOFTIRQ : IN_HARDIRQ;
}

/* Recent sleepers are favoured, so that some tasks are much busier than others. */
static void wake_a_sleeper(struct machine *m, struct cpu *cpu)
{
	struct task *task, **slot;

	if (!m->sleeper_count)
		return;
	slot = &m->sleepers[m->sleeper_count - 1 - (rng_spread(&m->rng, 0, 16) - 1) % m->sleeper_count];
	task = *slot;
	*slot = m->sleepers[--m->sleeper_count];
	task->delay = observe_wakeup(m, cpu, pick_context(m, cpu), task);
	if (rng_one_in(&m->rng, 5))
		migrate(m, cpu, task, any_cpu(m)->id);
	enqueue(m, task);
}

/*
 * It befalls a task that is on its way to sleep, or was preempted on that way. Where the trace hides that a
 * task is waiting, no reader could tell this from a real wakeup: not there.
 */
static void wake_needlessly(struct machine *m, struct cpu *cpu)
{
	const struct cpu *other = any_cpu(m);
	const struct task *task = other->current;

	if (other->queue && other->queue->delay.cause == CAUSE_PREEMPT && delay_is_visible(m, other->queue))
		task = other->queue;
	if (task && !task->exiting)
		observe_wakeup(m, cpu, pick_context(m, cpu), task);
}

static void fork_task(struct machine *m, struct cpu *cpu)
{
	struct task *child = create_task(m, cpu->current);

	observe_fork(m, cpu, child);
	enqueue(m, child);
}

static void die(struct machine *m, struct cpu *cpu)
{
	const struct task *task = cpu->current;

	schedule(m, cpu, task->thread.tid == task->pid ? STATE_ZOMBIE : STATE_DEAD);
}

static void exit_task(struct machine *m, struct cpu *cpu)
{
	observe_runtime(m, cpu);
	observe_exit(m, cpu);
	cpu->current->exiting = true;
	m->alive--;
	if (!m->options.quirks)
		die(m, cpu);
}

static unsigned most_tasks(const struct machine *m)
{
	return m->options.tasks + m->options.tasks / 10 + 1;
}

static void change_population(struct machine *m, struct cpu *cpu)
{
	unsigned choice = rng_below(&m->rng, 3);

	if (choice == 0 && m->alive < most_tasks(m)) {
		fork_task(m, cpu);
	} else if (choice == 1 && m->alive >= m->options.tasks - m->options.tasks / 10 && m->alive > 1) {
		exit_task(m, cpu);
	} else {
		pick_name(m, cpu->current);
		observe_rename(m, cpu);
	}
}

static void step_idle(struct machine *m, struct cpu *cpu)
{
	struct cpu *other = any_cpu(m);
	/* A CPU's only task is never taken away. */
	struct task *stolen = cpu->queue || !other->current ? NULL : dequeue(other);

	if (stolen) {
		migrate(m, cpu, stolen, cpu->id);
		enqueue(m, stolen);
	}
	if (cpu->queue)
		schedule(m, cpu, STATE_RUNNING);
	else
		wake_a_sleeper(m, cpu);
}

static void step_busy(struct machine *m, struct cpu *cpu)
{
	unsigned percent = rng_below(&m->rng, 100);

	if (percent < 30) {
		tick(m, cpu);
	} else if (cpu->current->exiting) {
		observe_runtime(m, cpu);
		die(m, cpu);
	} else if (!cpu->lost && rng_one_in(&m->rng, m->options.churn)) {
		/* Never in a gap: nothing else would say for sure who is who. */
		change_population(m, cpu);
	} else if (percent < 68) {
		fall_asleep(m, cpu);
	} else if (percent < 97) {
		wake_a_sleeper(m, cpu);
	} else {
		wake_needlessly(m, cpu);
	}
}

/* A CPU's steps are 0.25 µs to 4 ms apart, which spreads the delays as widely. */
static void step(struct machine *m, struct cpu *cpu)
{
	if (m->now < cpu->next_step)
		m->now = cpu->next_step;
	plan_step(m, cpu, m->now + rng_spread(&m->rng, 8, 22));
	m->step_is_new = true;
	if (cpu->current)
		step_busy(m, cpu);
	else
		step_idle(m, cpu);
	if (!cpu->lost && cpu->last_record == m->now && rng_one_in(&m->rng, m->options.loss))
		gap_open(m, cpu, rng_spread(&m->rng, 0, 5));
}

static struct cpu *step_until_busy(struct machine *m)
{
	struct cpu *cpu;

	do
		step(m, cpu = &m->cpus[m->agenda[1]]);
	while (!cpu->current || cpu->current->exiting);
	return cpu;
}

static struct task *begin_long_sleep(struct machine *m)
{
	fall_asleep(m, step_until_busy(m));
	return m->sleepers[--m->sleeper_count];
}

static void end_long_sleep(struct machine *m, struct task *task)
{
	task->delay = observe_wakeup(m, step_until_busy(m), IN_TASK, task);
	enqueue(m, task);
	while (m->cpus[task->cpu].current != task)
		step(m, &m->cpus[m->agenda[1]]);
}

/* The trace starts on a machine at work: some tasks are running, some are waiting to, and most sleep. */
static void populate(struct machine *m)
{
	struct task *task = NULL;

	while (m->alive < m->options.tasks) {
		struct cpu *cpu;

		task = create_task(m, rng_one_in(&m->rng, 2) ? task : NULL);
		cpu = &m->cpus[task->cpu];
		write_comm(m->writer, (struct origin){ 0, 0, task->pid, task->thread.tid },
		           task->thread.comm);
		if (!rng_one_in(&m->rng, 8))
			m->sleepers[m->sleeper_count++] = task;
		else if (cpu->current)
			enqueue(m, task);
		else
			cpu->current = task;
	}
}

static void boot(struct machine *m)
{
	m->rng.state = m->options.seed;
	m->now = BOOT_TO_TRACE_NS;
	m->next_tid = 100;
	m->cpu_count = m->options.file.cpus ?: 1;
	m->options.tasks = m->options.tasks ?: 8 * m->cpu_count;
	m->options.events = m->options.events ?: SCHED_USUAL;
	m->sleepers = must_calloc(most_tasks(m), sizeof *m->sleepers);
	m->cpus = must_calloc(m->cpu_count, sizeof *m->cpus);
	m->agenda = must_calloc(2 * m->cpu_count, sizeof *m->agenda);
	for (unsigned i = 0; i < m->cpu_count; i++) {
		m->cpus[i] = (struct cpu){ .id = i, .accounted = m->now };
		m->agenda[m->cpu_count + i] = i;
	}
	for (unsigned i = 0; i < m->cpu_count; i++)
		plan_step(m, &m->cpus[i], m->now + rng_spread(&m->rng, 8, 20));
}

static void free_list(struct task *task)
{
	for (struct task *next; task; task = next) {
		next = task->next;
		free(task);
	}
}

static void shut_down(struct machine *m)
{
	for (unsigned i = 0; i < m->cpu_count; i++) {
		free(m->cpus[i].current);
		free_list(m->cpus[i].queue);
	}
	while (m->sleeper_count)
		free(m->sleepers[--m->sleeper_count]);
	free_list(m->dead);
	free(m->sleepers);
	free(m->cpus);
	free(m->agenda);
}

struct truth sim_run(const char *path, const struct sim_options *options)
{
	struct machine m = { .options = *options, .writer = writer_open(path, &options->file) };
	struct recorder *recorder;
	struct task *sleeper;

	boot(&m);
	writer_add_sched_events(m.writer, m.options.events);
	if (options->off_cpu_threshold)
		writer_add_off_cpu_event(m.writer);
	populate(&m);
	recorder = recorder_start(m.writer, &options->file, &options->recorder, ~options->seed);
	sleeper = options->long_sleep ? begin_long_sleep(&m) : NULL;
	while (m.truth.samples < options->samples)
		step(&m, &m.cpus[m.agenda[1]]);
	if (sleeper)
		end_long_sleep(&m, sleeper);
	for (unsigned i = 0; i < m.cpu_count; i++) {
		m.now++;
		if (m.cpus[i].lost)
			gap_close(&m, &m.cpus[i]);
	}
	m.truth.whole_from_ns = recorder_stop(recorder);
	observe_off_cpu_sums(&m);
	writer_close(m.writer);
	shut_down(&m);
	return m.truth;
}
