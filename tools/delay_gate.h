/* --fail-above for `sched latency`. */
#pragma once

#include "sched/baseline.h"
#include "tools/gate.h"

/* The longest delay of one side. A task that starves to the end of the trace has no measured delay, yet may
 * be the worst of all. */
struct sift_worst_delay {
	const struct sift_task *task; /* in the pool */
	const struct sift_tag *tag;
	uint64_t start_ns, ns;
	bool is_open;
};

/* Takes what the gate needs of a finished pass that is not of the baseline, or else only @worst. */
int sift_delay_gate_take(struct sift_gate *gate, const struct sift_pass *pass, struct sift_worst_delay *worst,
                         bool is_baseline);
/* Checks the rows of @pairs, and the longest delay, and finishes the gate. */
int sift_delay_gate_check(struct sift_gate *gate, const sift_latency_pairs *pairs,
                          const struct sift_worst_delay *worst, const struct sift_worst_delay *worst_before);
