/* Asks /proc where a thread sleeps, without disturbing it. All zeros is ready for use. */
#pragma once

#include "reader/record/memo.h"
#include "tools/record/capture/build_ids.h"
#include "tools/record/memos/kernel_frames.h"

struct sift_sleeper {
	struct sift_probe probe; /* lack of memory sticks here */
	struct sift_kernel_frames kernel;
	bool spares_memory; /* it takes no user stacks, since that waits for a lock that a hung task may hold
	                     */

	int32_t pid;                           /* whose regions these are; clear it to have them read again */
	SIFT_VEC(struct sift_mapping) regions; /* their paths are not kept */
	SIFT_VEC(uint64_t) callchain, pairs;
	SIFT_VEC(unsigned long) stack;
};

/* Learns the kernel's functions, if its stacks may be read. That is slow, so do it before recording. */
void sift_sleeper_prepare(struct sift_sleeper *sleeper);
/*
 * Sets the state and the stack of @memo, which borrows from @sleeper until the next call. False if the thread
 * is not asleep, is gone, or is a kernel thread with nothing to do.
 */
bool sift_sleeper_examine(struct sift_sleeper *sleeper, int32_t pid, int32_t tid, struct sift_memo *memo);
void sift_sleeper_free(struct sift_sleeper *sleeper);
