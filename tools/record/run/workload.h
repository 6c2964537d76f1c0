/* The command that is measured. It is forked early, so that counters can be attached, and then waits. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "reader/base/error.h"
#include "tools/program.h"

/* All zeros is none. */
struct sift_workload {
	pid_t pid;   /* 0 once it has been reaped */
	int gate_fd; /* while it waits; else 0 */
	const char *name;
	int status; /* as a shell has it: the exit status, or 128 and the signal */
};

/* @argv ends with NULL. The command gets @io for its standard streams, and @mask for its blocked signals. */
int sift_workload_fork(struct sift_workload *workload, char *const *argv, const struct sift_io *io,
                       const sigset_t *mask, struct sift_error *err);
/* Lets it go, and returns once the command runs, or has failed to. */
int sift_workload_exec(struct sift_workload *workload, struct sift_error *err);
/* Whether it has yet to end. Never waits. */
bool sift_workload_runs(struct sift_workload *workload);
/* Makes one that still waits exit, and asks one that runs to. */
void sift_workload_stop(struct sift_workload *workload);
