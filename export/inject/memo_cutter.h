/* Which of the recorder's memos stay true in a cut recording. All zeros is ready for use. */
#pragma once

#include "decode/tasks/filter.h"
#include "sched/machine.h"

struct sift_memo_cutter {
	SIFT_VEC(bool) switched_later; /* by task: after the window */
	bool lost_later;
	struct sift_event mark; /* with its moment moved into the window */
	SIFT_VEC(uint8_t) bytes;
};

/*
 * Takes every event, with its step. Leaves *@event alone if it is no memo. Else makes it what to write, which
 * lasts until the next call, or NULL. False when out of memory.
 */
bool sift_memo_cutter_feed(struct sift_memo_cutter *cutter, const struct sift_filter *filter,
                           const struct sift_tasks *tasks, const struct sift_sched_step *step,
                           const struct sift_event **event);
void sift_memo_cutter_free(struct sift_memo_cutter *cutter);
