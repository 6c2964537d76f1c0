/* Gaps that the kernel writes no record of. Times are on CLOCK_MONOTONIC. */
#pragma once

#include "reader/base/util.h"

struct sift_recorder;

/* The recorder's callbacks for struct sift_hotplug_client. */
void sift_gap_begin(void *recorder, int32_t cpu, uint64_t ns);
void sift_gap_end(void *recorder, int32_t cpu, uint64_t ns);
/* After the last draining: one for each buffer that was full when the recording stopped. */
void sift_gaps_finish(struct sift_recorder *r);
/* The same where a file ends and the recording goes on. */
void sift_gaps_cut(struct sift_recorder *r);
/* Says that only some CPUs' records are there between these times of the recording's. The first may be 0. */
void sift_gaps_put_partial(struct sift_recorder *r, uint64_t start_ns, uint64_t end_ns);
