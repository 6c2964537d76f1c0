/*
 * A second thread that looks through the later part of a mapped file while the scanner is in the earlier one,
 * and sums up its runs of usual samples. It has to guess where a record begins. A wrong guess does no
 * harm, since a run is used only if the scanner arrives at its very start. Blocks end in other
 * places than without a prescan, so no answer may depend on where.
 */
#pragma once

#include <stdatomic.h>

#include "reader/base/workers.h"
#include "reader/input/input.h"

/* Whole samples of one CPU, in time order. */
struct sift_sample_run {
	const uint8_t *begin, *end;
	uint64_t first_ns, last_ns;
	uint32_t count, cpu;
};

/* All zeros is a prescan that has not been started, and knows of no run. */
struct sift_prescan {
	const struct sift_part *part;
	struct sift_extent span;
	struct sift_shared_layout shared;
	bool swap;
	size_t run_size;

	struct sift_workers worker;
	struct sift_job job;
	atomic_bool cancelled;
	SIFT_VEC(struct sift_sample_run) runs;
	size_t passed; /* how many of them lie behind the scanner */
};

/* Does nothing if that is not worth it, or not possible. No run is much longer than @run_size. */
void sift_prescan_start(struct sift_prescan *prescan, const struct sift_part *part,
                        const struct sift_header *header, size_t run_size);
/*
 * The first run that begins at or after @at, which may only rise; NULL if there is none, or if @at is
 * still before the prescan's part. The first call for that part waits for the thread.
 */
const struct sift_sample_run *sift_prescan_next(struct sift_prescan *prescan, const uint8_t *at);
void sift_prescan_free(struct sift_prescan *prescan);
