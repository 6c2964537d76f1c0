/*
 * Which records of a recording pass the filters. Samples and switches do or do not; what says who is who and
 * what is mapped where always does. Where a task's or a CPU's switches are cut, an omission says so, lest two
 * that remain seem to follow one another. The same goes for the samples of which spans are made.
 */
#pragma once

#include "decode/tasks/filter.h"
#include "reader/base/keyed.h"
#include "reader/record/omission.h"
#include "sched/machine.h"

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_cutter {
	const struct sift_filter *filter;
	const struct sift_sched *sched;
	bool keeps_switches; /* a hardware trace cannot be decoded without them */

	const struct sift_event *kept; /* what to write for the last event, if it is kept */
	const uint64_t *values;        /* for the counters of the last sample, less what was cut; or NULL */
	struct sift_omission before, after[4]; /* to write around the last event */
	size_t after_count;

	SIFT_VEC(uint8_t) tasks, cpus; /* how much the copy has of the switches of each, */
	SIFT_VEC(bool) has_samples;    /* and whether a task's latest sample, or an idle CPU's, was kept */
	bool lacks_samples;            /* an omission has said so */
	uint64_t gap_end;              /* of the latest that began in the window or before it */
	SIFT_VEC(uint64_t) new_values;
	struct sift_keyed counters;

	/* For the recorder's memos. */
	SIFT_VEC(bool) switched_later; /* by task: after the window */
	bool lost_later;
	struct sift_event mark; /* with its moment moved into the window */
	SIFT_VEC(uint8_t) mark_bytes;
};

/* Give it every event, after the machine has had it. Returns 1 to keep it, 0 not to, or -1. */
int sift_cutter_feed(struct sift_cutter *cutter, const struct sift_event *event, struct sift_error *err);
void sift_cutter_free(struct sift_cutter *cutter);
