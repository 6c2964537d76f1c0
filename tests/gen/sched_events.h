/*
 * The scheduler's tracepoints, laid out as in Linux 6.1.
 *
 *	struct thread alpha = { 101, "alpha", 120 };
 *
 *	writer_add_sched_events(w, SCHED_USUAL);
 *	write_sched_waking(w, AT(1000, 1, 0), IN_HARDIRQ, alpha, 0);
 *	write_sched_switch(w, AT(1700, 0, 0), IDLE_THREAD, STATE_RUNNING, alpha);
 */
#pragma once

#include "tests/gen/writer.h"

enum sched_event {
	SCHED_SWITCH = 1 << 0,
	SCHED_STAT_RUNTIME = 1 << 1,
	SCHED_WAKING = 1 << 2,
	SCHED_WAKEUP = 1 << 3,
	SCHED_WAKEUP_NEW = 1 << 4,
	SCHED_MIGRATE_TASK = 1 << 5,
	SCHED_PROCESS_FORK = 1 << 6,
	/* What `perf sched record` asks for. */
	SCHED_USUAL = SCHED_SWITCH | SCHED_STAT_RUNTIME | SCHED_WAKING | SCHED_WAKEUP_NEW |
	              SCHED_MIGRATE_TASK | SCHED_PROCESS_FORK,
};

/* Values of prev_state. */
enum task_state {
	STATE_RUNNING = 0,
	STATE_SLEEPING = 1,
	STATE_UNINTERRUPTIBLE = 2,
	STATE_DEAD = 16,
	STATE_ZOMBIE = 32,
	STATE_PREEMPTED = 256,
};

/* Values of common_flags. */
enum context {
	IN_TASK = 0,
	IN_HARDIRQ = 0x08,
	IN_SOFTIRQ = 0x10
};

/* A task as tracepoint fields name it. */
struct thread {
	uint32_t tid;
	char comm[16];
	int prio;
};

#define IDLE_THREAD ((struct thread){ 0, "swapper", 120 })

/* Adds each of @events. They sample SAMPLE_USUAL and PERF_SAMPLE_RAW. */
void writer_add_sched_events(struct writer *w, unsigned events);

/* Starts the raw data of any tracepoint in the writer's scratch buffer, with the common fields. */
struct bytes *tracepoint_begin(struct writer *w, uint16_t id, enum context context, uint32_t tid);

void write_sched_switch(struct writer *w, struct origin at, struct thread prev, uint64_t prev_state,
                        struct thread next);
void write_sched_waking(struct writer *w, struct origin at, enum context context, struct thread task,
                        unsigned target_cpu);
void write_sched_wakeup(struct writer *w, struct origin at, enum context context, struct thread task,
                        unsigned target_cpu);
void write_sched_wakeup_new(struct writer *w, struct origin at, struct thread task, unsigned target_cpu);
void write_sched_stat_runtime(struct writer *w, struct origin at, struct thread task, uint64_t runtime_ns);
void write_sched_migrate_task(struct writer *w, struct origin at, struct thread task, unsigned from_cpu,
                              unsigned to_cpu);
void write_sched_process_fork(struct writer *w, struct origin at, struct thread parent, struct thread child);
