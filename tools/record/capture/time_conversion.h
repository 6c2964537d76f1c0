/* How the CPU's cycle counter, which hardware traces and some JITs go by, turns into perf's clock. */
#pragma once

#include <linux/perf_event.h>

#include "export/formats/perf_data/packer.h"

struct sift_time_conversion {
	uint64_t shift, multiplier, zero;
	uint64_t cycles, mask; /* for a counter that `is_short`, of fewer than 64 bits */
	bool known, is_short;
};

/* From the control page of any buffer. All zeros if the kernel does not tell. */
struct sift_time_conversion sift_time_conversion_read(const volatile struct perf_event_mmap_page *page);
/* A TIME_CONV record, if it is known. */
void sift_time_conversion_pack(struct sift_time_conversion conversion, struct sift_packer *p);
