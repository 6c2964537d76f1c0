/*
 * One measurement from start to end, as `record` and `stat` share it: the target, the workload, the counters,
 * -D, and the signals that end it. The calls come in the order below; those that give an int give 0, or -1
 * with the session's error set.
 */
#pragma once

#include <poll.h>

#include "reader/base/clock.h"
#include "tools/record/run/counters.h"
#include "tools/record/run/hotplug.h"
#include "tools/record/run/orders.h"
#include "tools/record/run/workload.h"

/* --all-cpus, --cpu, --pid, --tid, --no-inherit and --delay. A command may add --per-thread. */
extern const struct sift_option sift_run_options[];

/* Starts as { session }. */
struct sift_run {
	struct sift_session *session;
	struct sift_target target;
	struct sift_event_list events; /* for the command to fill in */
	struct sift_counter_set counters;
	struct sift_workload workload;
	bool keeps_stdout; /* for the command's own output, so the workload's goes to standard error */
	uint64_t delay_ns;
	bool is_patient; /* it wakes up seldom, and so notices later that CPUs or tasks have gone */

	bool is_partial; /* some threads may have been missed, and a warning has said so */
	struct sift_hotplug hotplug;

	uint64_t looked_ns;              /* when the tasks were last seen to live */
	uint64_t due_ns;                 /* when the delay ends; 0 if it has */
	uint64_t again_ns;               /* when to enable the counters once more; 0 for never */
	uint64_t enabled_ns, stopped_ns; /* on CLOCK_MONOTONIC; 0 until then */

	struct sift_orders *orders;
	unsigned orders_obeyed;        /* how many had come when it was stopped */
	SIFT_VEC(struct pollfd) polls; /* the orders, other signals, and then what the command watches */
	sigset_t old_mask;
	struct sift_probe probe;
};

enum sift_run_wakeup {
	SIFT_RUN_OVER,
	SIFT_RUN_READY, /* a watched descriptor is, the time is up, or the delay has ended */
	SIFT_RUN_SIGUSR2,
};

/* Reads the options. */
int sift_run_plan(struct sift_run *run);
/* Sets the attrs' disabled, enable_on_exec and inherit. */
void sift_run_arm(struct sift_run *run);
/* Forks the workload and opens the counters. From here on, signals are only noted. */
int sift_run_open(struct sift_run *run);
/* Adds to `polls`. */
int sift_run_watch(struct sift_run *run, int fd);
/* Enables the events that are sideband, if there are any. */
void sift_run_listen(struct sift_run *run);
/* Enables the others, unless there is a delay, and lets the workload go. */
int sift_run_start(struct sift_run *run);
/* Enables the counters from @first on, which were opened late, as far as the others are enabled. */
void sift_run_catch_up(struct sift_run *run, size_t first);
/* Waits at most @timeout_ns, or with 0 for as long as it takes. */
enum sift_run_wakeup sift_run_wait(struct sift_run *run, uint64_t timeout_ns);
/* Disables all counters, which can still be read, and asks the workload to end if it has not. Only the first
 * call counts. */
void sift_run_stop(struct sift_run *run);
/* At any point. Waits for the workload, which a further order kills, and gives the session its status. */
void sift_run_free(struct sift_run *run);

/* For sift_run_open(): opens the counters so that each thread of a running process has them all, and once. */
int sift_attach(struct sift_run *run);
