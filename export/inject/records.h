/* Lays out the records of a rewritten recording that cannot simply be copied. Each call packs one. */
#pragma once

#include "decode/pt/stream.h"
#include "decode/tasks/hit.h"
#include "export/inject/events.h"

/* What a sample of the recording's own gets in place of what it has. */
struct sift_sample_changes {
	const uint64_t *values;        /* of its counters; NULL to keep them */
	struct sift_words callchain;   /* whether it had one or not */
	struct sift_words deferred;    /* follows that, as the user's part, unless it is empty */
	struct sift_branches branches; /* if it had none */
};

/*
 * Where a record would pass 64 KiB, its new stacks lose their far ends. If that is not enough, these two pack
 * nothing and give false.
 */
bool sift_pack_own_sample(struct sift_packer *p, const struct sift_new_events *events,
                          const struct sift_event *event, const struct sift_sample_changes *changes);
/* Any other of the kernel's records, with an identifier at its end. */
bool sift_pack_identified(struct sift_packer *p, const struct sift_new_events *events,
                          const struct sift_event *event);
/* A sample that was made from @item. */
void sift_pack_made_sample(struct sift_packer *p, const struct sift_new_events *events,
                           const struct sift_hit *hit, const struct sift_pt_item *item);
void sift_pack_trace_error(struct sift_packer *p, const struct sift_hit *hit);
