/*
 * The trace that samples carry. Each is decoded whole, so that it has its own last branches; but samples that
 * are close together overlap, and what an earlier one held too is marked as repeated.
 */
#pragma once

#include "decode/pt/queue.h"

/* What the last sample of a CPU or thread left. */
struct sift_pt_previous {
	uint64_t owner;
	sift_pt_copy trace;
	uint64_t ratio; /* of its last CBR packet, which is no news in the next sample */
};

/* All zeros is empty. */
struct sift_pt_sampled {
	struct sift_pt_queue queue;
	struct sift_keyed previous;       /* by the key of a CPU or thread */
	struct sift_pt_previous *current; /* that of the sample in the queue */
	uint64_t repeats;                 /* branches and events that are still to be marked */
	struct sift_pt_item rest;         /* of a batch that is repeated only in part */
};

/* @model has the queue's number, task and CPU. False when out of memory. */
bool sift_pt_sampled_begin(struct sift_pt_sampled *sampled, struct sift_pt_shared *shared,
                           const struct sift_pt_item *model, uint64_t owner, const struct sift_event *sample);
/* Returns 1, 0 at the end of the sample, or -1 for no memory. */
int sift_pt_sampled_next(struct sift_pt_sampled *sampled, struct sift_pt_shared *shared,
                         struct sift_pt_item *item);
void sift_pt_sampled_free(struct sift_pt_sampled *sampled, struct sift_pt_shared *shared);
