/*
 * A recording's samples as profiles see them. One sample record can make several hits (one for each counter
 * of a group) or none (it is filtered out), and one whose user stack was deferred is held until that arrives.
 * The samples that are made of a hardware trace come among them, in time order. Only the pass uses this.
 */
#pragma once

#include "decode/pass/deferrals.h"
#include "decode/pt/synth/synth.h"
#include "decode/tasks/filter.h"
#include "reader/base/keyed.h"
#include "reader/recording.h"

enum sift_sampled {
	SIFT_SAMPLED_HIT = 1,
	SIFT_SAMPLED_EVENT,
	SIFT_SAMPLED_ERROR, /* in a hardware trace: sampler->hit tells of it, whatever the filter */
	SIFT_SAMPLED_ITEM,  /* the hit has it, as `traced.item` */
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_sampler {
	struct sift_recording *recording;
	const struct sift_filter *filter;
	struct sift_tasks *tasks;
	struct sift_resolver *resolver; /* that is to follow the mappings; or NULL */
	struct sift_synth *synth; /* NULL unless a hardware trace is to be decoded; the sampler closes it */
	bool makes_hits;          /* of the recording's own samples */

	struct sift_hit hit;
	const struct sift_event *sample; /* that has more hits to give */
	uint32_t next_counter;
	bool has_read_ahead; /* the latest event, or the end, waits for the trace to catch up */
	uint64_t hits, selected;
	struct sift_keyed last_values; /* of counters, by id */
	struct sift_deferrals deferrals;
};

/* Returns the kind of what comes next, 0 at the end, or -1. An event comes before the hits that it makes. */
int sift_sampler_next(struct sift_sampler *sampler, struct sift_error *err);
/* In place of that, for a caller that reads the recording itself and wants no hits: keeps the tasks and the
 * mappings up to date. */
int sift_sampler_follow(struct sift_sampler *sampler, const struct sift_event *event, struct sift_error *err);
void sift_sampler_free(struct sift_sampler *sampler);
