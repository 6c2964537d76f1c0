/*
 * A recording's samples as profiles see them. One sample record can make several hits (one for each counter
 * of a group) or none (it is filtered out), and one whose user stack was deferred is held until that arrives.
 */
#pragma once

#include "decode/deferrals.h"
#include "decode/filter.h"
#include "decode/symbols/resolver.h"
#include "reader/recording.h"

/* It lasts until the next is asked for. */
struct sift_hit {
	const struct sift_event *event; /* the record, for the fields that are not here */
	const struct sift_attr *attr;
	const struct sift_task *task;
	uint64_t number; /* from 1 in time order, whether or not earlier ones were filtered out */
	uint64_t time, ip, addr, period, cgroup;
	int32_t pid, tid, cpu;
	uint8_t cpumode;
	struct sift_words callchain; /* innermost first, with context markers */
	struct sift_branches branches;
	const struct sift_location *location; /* of the ip; NULL if there is no resolver */
};

enum sift_sampled {
	SIFT_SAMPLED_HIT = 1,
	SIFT_SAMPLED_EVENT
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_sampler {
	struct sift_recording *recording;
	const struct sift_filter *filter;
	struct sift_resolver *resolver; /* NULL if no symbols are wanted */
	bool wants_events;              /* stop at every event too, before any hits that it makes */

	struct sift_hit hit;
	struct sift_tasks tasks;

	const struct sift_event *sample; /* that has more hits to give */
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

static inline bool sift_hit_in_kernel(const struct sift_hit *hit)
{
	return hit->cpumode == SIFT_MISC_KERNEL;
}

/* What is at an address that does not say whose it is, such as one end of a branch. NULL when out of memory.
 */
const struct sift_location *sift_hit_locate(const struct sift_hit *hit, struct sift_resolver *resolver,
                                            uint64_t address);
