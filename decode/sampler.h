/*
 * A recording's samples as profiles see them. One sample record can make several hits (one for each counter
 * of a group) or none (it is filtered out), and one whose user stack was deferred is held until that arrives.
 * The samples that are made of a hardware trace come among them, in time order.
 */
#pragma once

#include "decode/deferrals.h"
#include "decode/filter.h"
#include "decode/pt/synth/synth.h"
#include "reader/recording.h"

enum sift_sampled {
	SIFT_SAMPLED_HIT = 1,
	SIFT_SAMPLED_EVENT,
	SIFT_SAMPLED_ERROR, /* in a hardware trace: sampler->hit tells of it, whatever the filter */
	SIFT_SAMPLED_ITEM,  /* see sift_synth_item() */
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_sampler {
	struct sift_recording *recording;
	const struct sift_filter *filter;
	struct sift_resolver *resolver; /* NULL if no symbols are wanted */
	struct sift_synth *synth; /* NULL unless a hardware trace is to be decoded; the sampler closes it */
	bool skips_hits;
	bool skips_locations; /* of the file's own hits; no binary is then opened for them */
	bool glances;         /* a hit may have a fleeting location, which lasts until the next */
	bool wants_errors;
	bool wants_events; /* stop at every event too, before any hits that it makes */

	struct sift_hit hit;
	struct sift_tasks tasks;

	const struct sift_event *sample; /* that has more hits to give */
	struct sift_location scratch;
	uint32_t next_counter;
	enum {
		SIFT_AWAITS_NOTHING,
		SIFT_AWAITS_EVENT,
		SIFT_AWAITS_END
	} awaits; /* while the trace catches up */
	uint64_t hits, selected;
	struct sift_map last_values; /* of counters, by id */
	struct sift_deferrals deferrals;
	struct sift_arena arena;
};

/* Returns SIFT_SAMPLED_HIT for sampler->hit, another kind if that was asked for, 0 at the end, or -1. */
int sift_sampler_next(struct sift_sampler *sampler, struct sift_error *err);

/* After SIFT_SAMPLED_EVENT: gives up the hits that the event is about to make. */
static inline void sift_sampler_drop_hits(struct sift_sampler *sampler)
{
	sampler->sample = NULL;
}

static inline bool sift_sampler_selects(const struct sift_sampler *sampler, const struct sift_hit *hit)
{
	return sift_filter_moment(sampler->filter, hit->time, hit->cpu) &&
	       sift_filter_task(sampler->filter, hit->task);
}

/* After the last event: whether there were samples, recorded or made, and none was selected. */
static inline bool sift_sampler_missed_all(const struct sift_sampler *sampler)
{
	return !sampler->selected && (sampler->recording->health.samples || sampler->hits);
}

/* Leaves the recording and the resolver alone. */
void sift_sampler_free(struct sift_sampler *sampler);
