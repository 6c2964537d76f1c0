/*
 * How a rewritten recording says what it lacks. An omission is a LOST_SAMPLES record of no samples, flagged
 * as a filter's, which perf passes over in silence. Two more words follow the count: a tag with the kind in
 * its low half, and a value.
 */
#pragma once

#include "reader/base/frame.h"

#define SIFT_OMISSION_TAG (UINT64_C(0x53494654) << 32) /* "SIFT" */

struct sift_omission {
	enum sift_omission_kind {
		SIFT_OMITS_NOTHING,
		SIFT_OMITS_TASK,      /* the next switches or wakeups of the task whose tid is the value */
		SIFT_OMITS_CPU,       /* the next switches of the CPU whose number is the value */
		SIFT_OMITS_SOME_CPUS, /* all records of some CPUs, until the time that is the value */
		SIFT_OMITS_SAMPLES, /* the next samples of the task whose tid is the value, and any of others
		                     */
	} kind;
	uint64_t value;
};

static inline struct sift_omission sift_omission_of(const struct sift_frame *frame, bool swap)
{
	uint64_t kind;

	if (frame->type != SIFT_RECORD_LOST_SAMPLES || !(frame->misc & SIFT_MISC_LOST_BY_FILTER))
		return (struct sift_omission){ 0 };
	kind = sift_frame_word(frame, swap, 1) - SIFT_OMISSION_TAG;
	return (struct sift_omission){ kind <= SIFT_OMITS_SAMPLES ? kind : SIFT_OMITS_NOTHING,
		                       sift_frame_word(frame, swap, 2) };
}
