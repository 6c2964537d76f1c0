/*
 * The simulator's machine. sim.c decides what happens on it, one step of one CPU at a time, and observe.c
 * takes note of each happening twice: as records, and as truth.
 */
#pragma once

#include "tests/gen/rng.h"
#include "tests/gen/sim.h"

enum {
	NORMAL_PRIO = 120,
	REALTIME_PRIO = 49
};

struct task {
	struct thread thread;
	uint32_t pid;
	size_t index; /* in truth.tasks */
	unsigned cpu;
	bool has_threads, exiting;
	uint64_t left_ns; /* when it was switched out; 0 if that was before the trace */
	bool left_asleep;
	struct task *next;       /* in a run queue, or among the dead */
	struct true_delay delay; /* the one in progress; start_ns is 0 if it began before the trace */
};

struct cpu {
	unsigned id;
	struct task *current; /* NULL when idle */
	struct task *queue;
	uint64_t next_step;
	uint64_t slice_start; /* 0 if it began before the trace */
	uint64_t accounted;   /* when run time was last reported */
	uint64_t last_record;
	uint64_t lost, gap_len; /* in a gap: records lost so far, never 0, and how many it should take */
	uint64_t gap_end;       /* of its last gap */
};

struct machine {
	struct sim_options options;
	struct rng rng;
	struct writer *writer;
	struct truth truth;

	uint64_t now;
	bool step_is_new; /* it has made no record yet */
	struct cpu *cpus;
	unsigned cpu_count;
	unsigned *agenda; /* a tournament tree of CPUs: [1] is the one whose step is due first */
	unsigned open_gaps;
	uint64_t gap_end; /* of the last gap on any CPU */

	struct task **sleepers;
	unsigned sleeper_count, alive;
	struct task *dead; /* those whose tids are free */
	uint32_t next_tid;
};

/* Call these as the thing happens on @cpu, while cpu->current is still the task that was running. */
void observe_runtime(struct machine *m, struct cpu *cpu);
void observe_switch(struct machine *m, struct cpu *cpu, enum task_state state, struct task *next);
/* Returns the delay that this wakeup starts if @task was asleep. */
struct true_delay observe_wakeup(struct machine *m, struct cpu *cpu, enum context context,
                                 const struct task *task);
void observe_migration(struct machine *m, struct cpu *cpu, const struct task *task, unsigned to_cpu);
void observe_fork(struct machine *m, struct cpu *cpu, struct task *child);
void observe_rename(struct machine *m, struct cpu *cpu);
void observe_exit(struct machine *m, struct cpu *cpu);
/* Writes what the off-CPU program has summed, as a recorder does at the end. */
void observe_off_cpu_sums(struct machine *m);
/* Gives @task its place in the truth. */
void observe_birth(struct machine *m, struct task *task);

/* Whether the trace has shown all of the delay that @task is in, so far. */
bool delay_is_visible(const struct machine *m, const struct task *task);

/* @cpu must have just made a record. Those that follow are lost, until at least @records have been. */
void gap_open(struct machine *m, struct cpu *cpu, unsigned records);
void gap_close(struct machine *m, struct cpu *cpu);
