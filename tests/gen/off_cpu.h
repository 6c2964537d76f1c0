/* offcpu-time samples in the new form, which has everything in the RAW field. */
#pragma once

#include "tests/gen/writer.h"

/* From this time up, a sample is a sum. */
#define OFF_CPU_SUMS_TIME UINT64_C(0xffffffff00000000)

struct off_cpu {
	uint32_t pid, tid;
	uint64_t ns;
	const uint64_t *chain; /* with its context marker */
	size_t depth;
};

void writer_add_off_cpu_event(struct writer *w);
void write_off_cpu(struct writer *w, struct origin at, const struct off_cpu *wait);
