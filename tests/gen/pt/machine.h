/* The simulated machine: pt.c schedules its threads, core.c runs them, and buffer.c collects their trace. */
#pragma once

#include "tests/gen/pt/sideband.h"
#include "tests/gen/pt/unit.h"
#include "tests/gen/rng.h"

struct thread {
	const struct run *run;
	const struct step *next;
	uint32_t pid, tid;
	uint64_t passes;       /* that are complete */
	uint32_t instructions; /* traced since its last branch */
	bool done;
};

/* A PSB, and the length that the list of branches had there. */
struct sync_point {
	uint64_t offset;
	size_t branch;
	uint32_t instructions; /* that the next branch counts, but that ran before the PSB */
};

/* A CPU with its trace. When tracing is by thread, each thread has one to itself. */
struct core {
	struct machine *machine;
	unsigned index;
	struct unit unit;
	struct thread *thread;
	bool started;
	bool occupied; /* the thread's slice is over, but the kernel has yet to switch it out */
	/* When each is next due, by the TSC. */
	uint64_t psb_tsc, interrupt_tsc, overflow_tsc, loss_tsc, sample_tsc, snapshot_tsc;
	uint64_t saved;           /* the file has the trace up to here */
	struct bytes sync_points; /* for snapshots and AUX samples */
	size_t shown;             /* its branches before this one are settled */
};

struct span {
	uint64_t start, end;
};

struct machine {
	struct pt_options options;
	struct sideband sideband;
	struct rng rng;
	const struct run *kernel;
	const struct step *next_syscall, *next_interrupt, *next_switch;
	struct thread *threads;
	struct core *cores;
	unsigned core_count;
	struct span untraced; /* by the address filter */
	struct bytes filters, branches, samples;
	struct pt_truth *truth;
};

static inline bool keeps_windows(const struct pt_options *o)
{
	return o->snapshot_every || o->aux_samples;
}

static inline struct origin core_origin(const struct core *c)
{
	return (struct origin){ tsc_to_ns(c->unit.tsc), c->index, c->thread->pid, c->thread->tid };
}

/* Switches @thread in at @tsc, runs it for a slice or to its end, and switches it out. */
void core_run(struct core *c, struct thread *thread, uint64_t tsc);

/* Writes the trace that is not in the file yet. */
void buffer_save(struct core *c);
/* Writes the end of the trace, as a snapshot or with a sample at @ip, and shows the branches in it. */
void buffer_snapshot(struct core *c);
void buffer_sample(struct core *c, uint64_t ip);
