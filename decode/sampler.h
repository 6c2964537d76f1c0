/*
 * A recording's samples as profiles see them. One sample record can make several hits (one for each counter
 * of a group) or none (it is filtered out), and one whose user stack was deferred is held until that arrives.
 */
#pragma once

#include "decode/deferrals.h"
#include "decode/filter.h"
#include "decode/hit.h"
#include "reader/recording.h"

enum sift_sampled {
	SIFT_SAMPLED_HIT = 1,
	SIFT_SAMPLED_EVENT
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_sampler {
	struct sift_recording *recording;
	const struct sift_filter *filter;
	struct sift_resolver *resolver; /* NULL if no symbols are wanted */
	bool skips_hits;
	bool glances;      /* a hit may have a fleeting location, which lasts until the next */
	bool wants_events; /* stop at every event too, before any hits that it makes */

	struct sift_hit hit;
	struct sift_tasks tasks;

	const struct sift_event *sample; /* that has more hits to give */
	struct sift_location scratch;
	uint32_t next_counter;
	uint64_t hits, selected;
	struct sift_map last_values; /* of counters, by id */
	struct sift_deferrals deferrals;
	struct sift_arena arena;
};

/* Returns SIFT_SAMPLED_HIT for sampler->hit, SIFT_SAMPLED_EVENT for the recording's event, 0 at the end, or
 * -1. */
int sift_sampler_next(struct sift_sampler *sampler, struct sift_error *err);
/* Leaves the recording and the resolver alone. */
void sift_sampler_free(struct sift_sampler *sampler);
