/* The sums of a pass that has `by_address` set, on their way into a profile. These return 0 or -1. */
#pragma once

#include "decode/pass/pass.h"
#include "export/formats/pprof/pprof.h"
#include "offcpu/on_cpu.h"
#include "offcpu/summary.h"

/* For a summary of waits. */
#define SIFT_PPROF_WAIT_KEYS                                                            \
	(1 << SIFT_WAITS_BY_TASK | 1 << SIFT_WAITS_BY_NAME | 1 << SIFT_WAITS_BY_STACK | \
	 1 << SIFT_WAITS_BY_STATE)

/* The samples of @event, as sift_stack_sums_analysis summed them. */
int sift_pprof_add_samples(struct sift_pprof *pprof, struct sift_pass *pass, const struct sift_attr *event);
/* Time off the CPU; and unless @on_cpu is NULL, on it. */
int sift_pprof_add_time(struct sift_pprof *pprof, struct sift_pass *pass,
                        const struct sift_wait_summary *waits, const struct sift_on_cpu *on_cpu);
