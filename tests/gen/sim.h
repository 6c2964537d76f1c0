/*
 * A seeded scheduler simulator. It writes the trace that `perf sched record -a` would make of an imaginary
 * machine, and returns what really happened there. The truth is read off the machine's own run queues, never
 * worked out from the events.
 *
 * Tasks are preempted, yield, sleep, fork, rename themselves and exit, and their tids are reused. They are
 * woken by other tasks and by interrupts, sometimes needlessly. No two CPUs ever share a timestamp.
 */
#pragma once

#include "tests/gen/recorder.h"
#include "tests/gen/sched_events.h"

/* The same seed and machine give the same events, however they are recorded and stored. */
struct sim_options {
	uint64_t seed;
	uint64_t samples; /* stop soon after this many */
	unsigned tasks;   /* how many are alive, give or take a tenth; default 8 per CPU */
	unsigned churn;   /* one step in this many forks, exits or renames; default never */
	unsigned loss;    /* one step in this many fills its CPU's buffer and starts a gap; default never */
	unsigned events;  /* default SCHED_USUAL; needs SCHED_SWITCH, SCHED_WAKEUP_NEW and a wakeup event */
	/*
	 * Do as real kernels do even where perf then miscounts: tasks run on after their EXIT record,
	 * real-time tasks have no sched_stat_runtime, and a LOST record is stamped after the record behind
	 * it.
	 */
	bool quirks;
	bool long_sleep;  /* one task sleeps from the start of the trace until another wakes it at the end */
	bool list_delays; /* fill in true_task.delays, at a cost in memory that grows with the trace */
	/* Record each switch in these ways too. Neither goes with `loss`. */
	bool switch_records;
	uint64_t off_cpu_threshold; /* if set, sleeps this long are direct samples; others are summed */
	struct writer_options file;
	struct recorder_options recorder;
};

enum delay_cause {
	CAUSE_WAKEUP,
	CAUSE_PREEMPT,
	CAUSE_NEW
};

struct true_delay {
	uint64_t start_ns, dur_ns;
	unsigned cpu; /* where it ended */
	enum delay_cause cause;
	enum context waker_context; /* these two are set for CAUSE_WAKEUP and CAUSE_NEW */
	uint32_t waker_tid;         /* the task on the waking CPU, even if it was only interrupted */
	bool waker_is_hidden; /* its only event is a sched_wakeup that another CPU's wakeup would have given
	                         too */
};

/* Of all that a task did, the part that the trace can prove: what began before it or touches a gap is out. */
struct true_task {
	uint32_t pid, tid;
	char comm[16];                 /* its last name */
	uint64_t slices, slice_ns;     /* whole stays on a CPU */
	uint64_t reported_ns;          /* the sum of its sched_stat_runtime samples */
	uint64_t switches, delay_ns;   /* measured delays */
	uint64_t unmeasured;           /* its other switch-ins that are in the trace */
	uint64_t first_ns, last_ns;    /* its first and last switch; these six take no account of gaps */
	uint64_t off_ns;               /* all its waits in between */
	uint64_t slept_ns, blocked_ns; /* those that began asleep, and their parts before the wakeup */
	uint64_t summed_ns;            /* by the off-CPU program */
	struct true_delay worst;       /* the first of the longest */
	struct true_delay *delays;     /* all @switches of them, in time order */
};

struct truth {
	struct true_task *tasks; /* in order of birth */
	size_t task_count;
	uint64_t samples, lost_records;
	uint64_t whole_from_ns; /* before this, rings have overwritten records, of which the rest takes no
	                           account */
};

/* Writes a trace to @path. Release the result with truth_free(). */
struct truth sim_run(const char *path, const struct sim_options *options);
void truth_free(struct truth *truth);

static inline uint64_t true_runtime_ns(const struct true_task *task)
{
	return task->reported_ns ?: task->slice_ns;
}

/* Whether the trace shows that @task ran. */
static inline bool true_task_ran(const struct true_task *task)
{
	return task->switches || task->unmeasured || true_runtime_ns(task);
}
