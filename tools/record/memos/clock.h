/* Tells the time as a recording's records have it. */
#pragma once

#include <linux/perf_event.h>

#include "reader/base/util.h"

/* All zeros is closed. */
struct sift_trace_clock {
	int id;
	const volatile struct perf_event_mmap_page *ring; /* only for the kernel's own clock */
	volatile uint8_t *fault_page;
};

/* Takes the clock of @attr. False if it cannot be read. */
bool sift_trace_clock_open(struct sift_trace_clock *clock, const struct perf_event_attr *attr);
uint64_t sift_trace_clock_now(const struct sift_trace_clock *clock);
/* Its reading when CLOCK_MONOTONIC had @ns, which is to be recent. */
uint64_t sift_trace_clock_at(const struct sift_trace_clock *clock, uint64_t ns);
void sift_trace_clock_close(struct sift_trace_clock *clock);
