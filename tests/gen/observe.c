/* Turns what happens on the machine into records, which may be lost, and into truth. */
#include <stdlib.h>

#include "tests/gen/machine.h"
#include "tests/gen/off_cpu.h"

static struct origin here(const struct machine *m, const struct cpu *cpu)
{
	const struct task *task = cpu->current;

	return (struct origin){ m->now, cpu->id, task ? task->pid : 0, task ? task->thread.tid : 0 };
}

static struct thread thread_of(const struct task *task)
{
	return task ? task->thread : IDLE_THREAD;
}

static struct true_task *truth_of(const struct machine *m, const struct task *task)
{
	return &m->truth.tasks[task->index];
}

void gap_open(struct machine *m, struct cpu *cpu, unsigned records)
{
	cpu->lost = 1; /* the one that did not fit, which was of no interest */
	cpu->gap_len = records;
	m->open_gaps++;
}

void gap_close(struct machine *m, struct cpu *cpu)
{
	struct origin at = here(m, cpu);

	at.time += m->options.quirks ? 1 + at.time % 400 : 0;
	write_lost(m->writer, at, cpu->lost);
	m->truth.lost_records += cpu->lost;
	m->open_gaps--;
	cpu->gap_end = at.time;
	m->gap_end = at.time > m->gap_end ? at.time : m->gap_end;
	cpu->lost = 0;
}

/*
 * Lets time pass up to the next record of @cpu, and tells whether that record reaches the trace. Gaps end
 * only between steps: a sched_wakeup without its sched_waking would pass for the start of a delay.
 */
static bool record(struct machine *m, struct cpu *cpu)
{
	m->now += 1 + rng_below(&m->rng, 200);
	if (cpu->lost && cpu->lost >= cpu->gap_len && m->step_is_new)
		gap_close(m, cpu);
	m->step_is_new = false;
	if (cpu->lost) {
		cpu->lost++;
		return false;
	}
	cpu->last_record = m->now;
	return true;
}

static bool sample(struct machine *m, struct cpu *cpu, enum sched_event event)
{
	if (!(m->options.events & event) || !record(m, cpu))
		return false;
	m->truth.samples++;
	return true;
}

/* Makes room for one more item in an array whose capacity is the next power of two. */
static void *extend(void *array, size_t count, size_t size)
{
	return count & (count - 1) ? array : must_realloc(array, count ? 2 * count : 1, size);
}

void observe_birth(struct machine *m, struct task *task)
{
	struct truth *truth = &m->truth;

	truth->tasks = extend(truth->tasks, truth->task_count, sizeof *truth->tasks);
	task->index = truth->task_count++;
	*truth_of(m, task) = (struct true_task){ .pid = task->pid, .tid = task->thread.tid };
	memcpy(truth_of(m, task)->comm, task->thread.comm, sizeof task->thread.comm);
}

void truth_free(struct truth *truth)
{
	for (size_t i = 0; i < truth->task_count; i++)
		free(truth->tasks[i].delays);
	free(truth->tasks);
}

void observe_runtime(struct machine *m, struct cpu *cpu)
{
	const struct task *task = cpu->current;

	if (!task || (m->options.quirks && task->thread.prio == REALTIME_PRIO))
		return;
	if (sample(m, cpu, SCHED_STAT_RUNTIME)) {
		write_sched_stat_runtime(m->writer, here(m, cpu), task->thread, m->now - cpu->accounted);
		truth_of(m, task)->reported_ns += m->now - cpu->accounted;
	}
	cpu->accounted = m->now;
}

bool delay_is_visible(const struct machine *m, const struct task *task)
{
	return task->delay.start_ns && !m->open_gaps && m->gap_end <= task->delay.start_ns;
}

static void end_delay(struct machine *m, const struct cpu *cpu, const struct task *task)
{
	struct true_task *truth = truth_of(m, task);
	struct true_delay delay = task->delay;

	if (!delay_is_visible(m, task)) {
		truth->unmeasured++;
		return;
	}
	delay.dur_ns = m->now - delay.start_ns;
	delay.cpu = cpu->id;
	if (m->options.list_delays) {
		truth->delays = extend(truth->delays, truth->switches, sizeof delay);
		truth->delays[truth->switches] = delay;
	}
	truth->switches++;
	truth->delay_ns += delay.dur_ns;
	if (truth->worst.dur_ns < delay.dur_ns)
		truth->worst = delay;
}

static void end_slice(struct machine *m, const struct cpu *cpu)
{
	struct true_task *truth = truth_of(m, cpu->current);

	if (cpu->slice_start && cpu->gap_end <= cpu->slice_start) {
		truth->slices++;
		truth->slice_ns += m->now - cpu->slice_start;
	}
}

static void begin_wait(struct machine *m, struct task *task, enum task_state state)
{
	struct true_task *truth = truth_of(m, task);

	truth->first_ns = truth->first_ns ?: m->now;
	truth->last_ns = task->left_ns = m->now;
	task->left_asleep = state != STATE_RUNNING && state != STATE_PREEMPTED;
}

static void end_wait(struct machine *m, const struct cpu *cpu, const struct task *task)
{
	struct true_task *truth = truth_of(m, task);
	uint64_t length = task->left_ns ? m->now - task->left_ns : 0;

	truth->first_ns = truth->first_ns ?: m->now;
	truth->last_ns = m->now;
	truth->off_ns += length;
	if (!length || !task->left_asleep)
		return;
	truth->slept_ns += length;
	truth->blocked_ns += task->delay.start_ns - task->left_ns;
	if (m->options.off_cpu_threshold && length >= m->options.off_cpu_threshold)
		write_off_cpu(m->writer, here(m, cpu),
		              &(struct off_cpu){ .pid = task->pid, .tid = task->thread.tid, .ns = length });
	else
		truth->summed_ns += length;
}

void observe_off_cpu_sums(struct machine *m)
{
	for (size_t i = 0; i < m->truth.task_count && m->options.off_cpu_threshold; i++) {
		const struct true_task *task = &m->truth.tasks[i];

		if (task->summed_ns)
			write_off_cpu(m->writer, AT(OFF_CPU_SUMS_TIME + i, 0, 0),
			              &(struct off_cpu){
					      .pid = task->pid, .tid = task->tid, .ns = task->summed_ns });
	}
}

static void record_switch(struct machine *m, const struct cpu *cpu, enum task_state state,
                          const struct task *next)
{
	struct origin out = here(m, cpu),
		      in = { m->now, cpu->id, next ? next->pid : 0, next ? next->thread.tid : 0 };
	bool stays_runnable = state == STATE_RUNNING || state == STATE_PREEMPTED;

	write_switch_cpu_wide(m->writer, out,
	                      PERF_RECORD_MISC_SWITCH_OUT |
	                              (stays_runnable ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0),
	                      in.pid, in.tid);
	write_switch_cpu_wide(m->writer, in, 0, out.pid, out.tid);
}

void observe_switch(struct machine *m, struct cpu *cpu, enum task_state state, struct task *next)
{
	struct task *prev = cpu->current;

	if (sample(m, cpu, SCHED_SWITCH)) {
		struct origin at = here(m, cpu);

		/* A dead thread has already given up its ids. */
		if (m->options.quirks && state == STATE_DEAD)
			at.pid = at.tid = UINT32_MAX;
		write_sched_switch(m->writer, at, thread_of(prev), state, thread_of(next));
		if (prev)
			end_slice(m, cpu);
		if (next)
			end_delay(m, cpu, next);
	}
	if (m->options.switch_records)
		record_switch(m, cpu, state, next);
	if (prev)
		begin_wait(m, prev, state);
	if (next)
		end_wait(m, cpu, next);
	cpu->slice_start = cpu->accounted = m->now;
}

static struct true_delay delay_from_now(const struct machine *m, const struct cpu *cpu,
                                        enum delay_cause cause, enum context context)
{
	return (struct true_delay){
		.start_ns = m->now,
		.cause = cause,
		.waker_context = context,
		.waker_tid = here(m, cpu).tid,
	};
}

struct true_delay observe_wakeup(struct machine *m, struct cpu *cpu, enum context context,
                                 const struct task *task)
{
	struct true_delay delay;

	if (sample(m, cpu, SCHED_WAKING))
		write_sched_waking(m->writer, here(m, cpu), context, task->thread, task->cpu);
	delay = delay_from_now(m, cpu, CAUSE_WAKEUP, context);
	if (sample(m, cpu, SCHED_WAKEUP))
		write_sched_wakeup(m->writer, here(m, cpu), context, task->thread, task->cpu);
	if (!(m->options.events & SCHED_WAKING)) {
		delay.start_ns = m->now;
		delay.waker_is_hidden = context == IN_HARDIRQ && task->cpu == cpu->id && m->cpu_count > 1;
	}
	return delay;
}

void observe_migration(struct machine *m, struct cpu *cpu, const struct task *task, unsigned to_cpu)
{
	if (sample(m, cpu, SCHED_MIGRATE_TASK))
		write_sched_migrate_task(m->writer, here(m, cpu), task->thread, task->cpu, to_cpu);
}

void observe_fork(struct machine *m, struct cpu *cpu, struct task *child)
{
	if (record(m, cpu))
		write_fork(m->writer, here(m, cpu), child->pid, child->thread.tid);
	if (sample(m, cpu, SCHED_PROCESS_FORK))
		write_sched_process_fork(m->writer, here(m, cpu), cpu->current->thread, child->thread);
	if (sample(m, cpu, SCHED_WAKEUP_NEW))
		write_sched_wakeup_new(m->writer, here(m, cpu), child->thread, child->cpu);
	child->delay = delay_from_now(m, cpu, CAUSE_NEW, IN_TASK);
}

void observe_rename(struct machine *m, struct cpu *cpu)
{
	const struct task *task = cpu->current;
	bool execs = task->thread.tid == task->pid && !task->has_threads;

	if (record(m, cpu))
		(execs ? write_exec : write_comm)(m->writer, here(m, cpu), task->thread.comm);
	memcpy(truth_of(m, task)->comm, task->thread.comm, sizeof task->thread.comm);
}

void observe_exit(struct machine *m, struct cpu *cpu)
{
	if (record(m, cpu))
		write_exit(m->writer, here(m, cpu));
}
