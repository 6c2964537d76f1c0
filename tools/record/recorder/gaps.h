/* Gaps that the kernel writes no record of. Times are on CLOCK_MONOTONIC. */
#pragma once

#include "reader/base/util.h"

struct sift_recorder;

/* The recorder's callbacks for struct sift_hotplug_client. */
void sift_gap_begin(void *recorder, int32_t cpu, uint64_t ns);
void sift_gap_end(void *recorder, int32_t cpu, uint64_t ns);
/* After the last draining: one for each buffer that was full when the recording stopped. */
void sift_gaps_finish(struct sift_recorder *r);
