/*
 * The events of --switch-output-event. They are not recorded: at each, the kernel sends us SIGUSR2. The calls
 * come in this order, and those that give an int give 0, or -1 with the session's error set.
 */
#pragma once

#include "tools/record/run/run.h"

/* All zeros is none. */
struct sift_switchers {
	struct sift_event_list events;
	struct sift_counter_set counters;
};

int sift_switchers_plan(struct sift_switchers *switchers, struct sift_run *run);
/* Once the run is open, and so takes that signal. */
int sift_switchers_open(struct sift_switchers *switchers, struct sift_run *run);
/* For a CPU that has come online. */
int sift_switchers_extend(struct sift_switchers *switchers, struct sift_run *run, int32_t cpu);
/* Before the run is freed. */
void sift_switchers_free(struct sift_switchers *switchers);
