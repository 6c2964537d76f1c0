/* Gaps that the kernel writes no record of. Times are on CLOCK_MONOTONIC. */
#pragma once

#include "reader/base/util.h"

struct sift_recorder;

/* @cpu is not recorded from @ns on or, if that is 0, from its last record on. */
void sift_gap_begin(struct sift_recorder *r, int32_t cpu, uint64_t ns);
/* It was not until @ns. */
void sift_gap_end(struct sift_recorder *r, int32_t cpu, uint64_t ns);
/* After the last draining: one for each buffer that was full when the recording stopped. */
void sift_gaps_finish(struct sift_recorder *r);
