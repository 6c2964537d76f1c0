/*
 * A second thread that looks through the later part of a mapped file while the scanner is in the earlier one,
 * and sums up its streaks of usual samples. It has to guess where a record begins. A wrong guess does no
 * harm, since a streak is used only if the scanner arrives at its very start. Blocks end in other
 * places than without a scout, so no answer may depend on where.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "reader/input/input.h"

/* Whole samples of one CPU, in time order. */
struct sift_streak {
	const uint8_t *begin, *end;
	uint64_t first_ns, last_ns;
	uint32_t count, cpu;
};

/* All zeros is a scout that has not been sent, and knows of no streak. */
struct sift_scout {
	const struct sift_part *part;
	struct sift_span ground;
	struct sift_shared_layout shared;
	bool swap;
	size_t streak_size;

	pthread_t thread;
	bool is_out;
	atomic_bool recalled;
	SIFT_VEC(struct sift_streak) streaks;
	size_t passed; /* how many of them lie behind the scanner */
};

/* Does nothing if that is not worth it, or not possible. No streak is much longer than @streak_size. */
void sift_scout_send(struct sift_scout *scout, const struct sift_part *part, const struct sift_header *header,
                     size_t streak_size);
/*
 * The first streak that begins at or after @at, which may only rise; NULL if there is none, or if @at is
 * still before the scout's part. The first call for that part waits for the thread.
 */
const struct sift_streak *sift_scout_next(struct sift_scout *scout, const uint8_t *at);
void sift_scout_free(struct sift_scout *scout);
