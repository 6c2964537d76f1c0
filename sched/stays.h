/*
 * Who held each CPU, and when: the slices between two switches, and those that run into an end of the trace,
 * as far as the trace proves them.
 */
#pragma once

#include "sched/machine.h"

struct sift_stay {
	const struct sift_task *task; /* NULL for the idle task */
	uint64_t start_ns, end_ns;
	int32_t cpu, prio; /* -1 and SIFT_NO_PRIO if unknown */
	char state;        /* that it left in, as in struct sift_departure; 0 if it has not left */
	bool open_at_start, open_at_end;
	const char *comm; /* at its end */
	bool is_selected; /* by the filter's tasks and CPUs, as of then */
};

/*
 * Its listeners (see sift_pass_listen()) are given each stay as it ends. The open ones come after the last
 * event, first those that are open at the start.
 */
extern const struct sift_analysis sift_stays_analysis;
