/*
 * The samples of a profile, summed as finely as it will ever need them. Memory follows the number of distinct
 * stacks; and where times are kept, that in each slot of time.
 */
#pragma once

#include "decode/profile/context.h"
#include "decode/profile/paths.h"

/* Time is cut into slots whose length is a power of two, and there are fewer than this. */
#define SIFT_MOST_SLOTS 1024
#define SIFT_UNTIMED UINT64_MAX

/* All that the samples of a tally share, apart from their code and their time. No padding. */
struct sift_setting {
	struct sift_context context;
	/* Where the context has a tid, or lacks the comm that it should have; else its process, or NULL. */
	const struct sift_task *task;
	const struct sift_symbol *jit_code; /* where times are kept, which copy of a JIT's function it is */
	bool in_kernel, target_in_kernel;
	bool is_outside;        /* the filter of tasks leaves it out */
	bool lasts;             /* its tallies last for as many nanoseconds as they weigh */
	uint32_t counts_events; /* where the others weigh time. A bool, but wide, for want of padding */
};

struct sift_hit_tally {
	uint32_t setting, site; /* their indexes */
	uint32_t path;          /* its id; 0 if there is no stack */
	uint32_t offset;        /* in the function, where times are kept */
	struct sift_weight weight;
	uint64_t time; /* of the first sample, whose slot the others share; or SIFT_UNTIMED */
};

/* All zeros is empty. */
struct sift_tallies {
	SIFT_VEC(struct sift_hit_tally) all; /* in order of arrival, until they are sorted */
	SIFT_VEC(const struct sift_setting *) settings;
	uint64_t first_ns, last_ns; /* that the slots cover; both 0 if nothing has a time */
	unsigned slot_bits;
	bool are_sorted;

	struct sift_intern setting_set;
	uint32_t last_setting;
	struct sift_hash_index index; /* of those from `first_open` on, which are in `open_slot` */
	size_t first_open;
	uint64_t open_slot;
};

/* Makes the slots reach to @time. Longer ones are made of whole shorter ones, so no tally need move. */
void sift_tallies_cover(struct sift_tallies *tallies, uint64_t time);
/*
 * Adds @tally to an equal one, or else appends it. One that lasts beyond its slot stays by itself, so that a
 * window can cut it exactly; for any other, `lasts` is cleared in @setting. False when out of memory.
 */
bool sift_tallies_add(struct sift_tallies *tallies, struct sift_setting *setting,
                      struct sift_hit_tally tally);
/* Frees what only adding needs. */
void sift_tallies_close(struct sift_tallies *tallies);
/*
 * After the end: brings together those of each of the @paths, unless that has been done. Grouping them then
 * goes through memory in order. False when out of memory.
 */
bool sift_tallies_sort(struct sift_tallies *tallies, uint32_t paths);
void sift_tallies_free(struct sift_tallies *tallies);

static inline size_t sift_tallies_slot(const struct sift_tallies *tallies, uint64_t time)
{
	return (time >> tallies->slot_bits) - (tallies->first_ns >> tallies->slot_bits);
}

static inline uint64_t sift_tallies_slot_start(const struct sift_tallies *tallies, size_t slot)
{
	return ((tallies->first_ns >> tallies->slot_bits) + slot) << tallies->slot_bits;
}

static inline size_t sift_tallies_slots(const struct sift_tallies *tallies)
{
	return tallies->last_ns ? sift_tallies_slot(tallies, tallies->last_ns) + 1 : 0;
}
