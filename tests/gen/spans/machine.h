/* What the simulator's own files share. A step is one thing that the current CPU does. */
#pragma once

#include <stdio.h>

#include "tests/gen/rng.h"
#include "tests/gen/spans/sim.h"
#include "tests/gen/tracepoints.h"

#define KERNEL_TEXT UINT64_C(0xffffffff81000000)
#define SOFTIRQS 10
#define WORK_ITEMS 6
#define DISKS 2
#define REQUESTS 12

/* A span that is under way. */
struct activity {
	struct true_span span;
	bool is_on;
	uint64_t number;    /* of the call, the interrupt or the work item; or the lock's address */
	uint64_t nested_ns; /* of interrupts */
};

struct sim_task {
	enum {
		FREE,
		RUNNABLE,
		RUNNING,
		ASLEEP
	} state;
	enum {
		USER,
		WORKER,
		VCPU
	} kind;
	struct thread thread;
	uint32_t pid;
	uint64_t since_ns, runnable_ns, blocked_ns;
	struct activity call, lock, work, exit;
	uint64_t interrupted_ns; /* when a sleep ended that it is to restart; else 0 */
	bool has_slept;          /* in this call */
	bool is_new, is_doomed;  /* it has yet to return from clone; another thread's exec kills it */
};

struct sim_cpu {
	struct sim_task *task; /* NULL if it is idle */
	struct activity interrupts[2];
	unsigned depth;
	uint64_t raised_ns[SOFTIRQS];
	uint64_t lost, gap_end; /* the gap that is open ends with the trace */
	uint64_t last_ns;       /* of its latest record */
};

struct sim_request {
	enum {
		UNUSED,
		QUEUED,
		ISSUED
	} state;
	struct activity activity;
	const char *rwbs;
	uint64_t sector, sectors, done, born_ns, turn;
};

struct span_machine {
	const struct span_sim_options *options;
	struct writer *writer;
	struct rng rng;
	uint64_t now, start_ns, samples; /* the trace has not begun while start_ns is UINT64_MAX */
	uint64_t gap_end;
	unsigned open_gaps;
	struct sim_cpu *cpus, *cpu;
	struct sim_task *tasks;
	unsigned task_count;
	uint64_t queued_ns[WORK_ITEMS];
	struct sim_request requests[DISKS][REQUESTS];
};

static inline bool has_family(const struct span_machine *m, enum span_family family)
{
	return m->options->families >> family & 1;
}

static inline uint64_t any_below(struct span_machine *m, uint64_t limit)
{
	return rng_below(&m->rng, limit);
}

static inline bool one_in(struct span_machine *m, uint64_t times)
{
	return rng_one_in(&m->rng, times);
}

/* sim.c */
struct origin machine_here(const struct span_machine *m);
/* Moves time on for an event. Returns whether that is to be written. */
bool machine_tick(struct span_machine *m, bool is_recorded);
/* Whether a record that names a task can be written now. */
bool machine_is_whole(const struct span_machine *m);
/* Whether an event of any CPU since @time may be missing. */
bool machine_hides(const struct span_machine *m, uint64_t time);
void machine_begin(struct span_machine *m, struct activity *activity, enum span_family family,
                   const char *name, uint64_t number);
void machine_end(struct span_machine *m, struct activity *activity);
void machine_wake(struct span_machine *m, struct sim_task *task, enum context context);
void machine_switch(struct span_machine *m, enum task_state state);
/* NULL if there is no room. */
struct sim_task *machine_fork(struct span_machine *m, bool is_thread);

/* The values must have no side effects, or the machine would depend on what is recorded. */
#define TRACE(m, family, name, ...)                                                                     \
	(machine_tick(m, has_family(m, family)) ? FIRE((m)->writer, name, machine_here(m), __VA_ARGS__) \
	                                        : (void)0)

/* calls.c */
void step_user(struct span_machine *m, struct sim_task *task);

/* interrupts.c. The first returns false if the CPU is in no interrupt, and takes none. */
bool step_interrupt(struct span_machine *m);
void step_worker(struct span_machine *m, struct sim_task *task);
void step_vcpu(struct span_machine *m, struct sim_task *task);

/* requests.c */
void submit_request(struct span_machine *m);
void step_disk(struct span_machine *m);
