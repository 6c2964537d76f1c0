/*
 * What a profile that keeps times can tell besides its entries, without the recording. Each is of the event
 * with the index @event, and of the tasks in focus. Calls give false when out of memory.
 */
#pragma once

#include "decode/analyses/annotation.h"
#include "decode/profile/profile.h"

/* Makes the only tree of @forest: all stacks in the window, whatever code they are in. */
bool sift_profile_plant(const struct sift_profile *profile, size_t event, struct sift_forest *forest);

struct sift_activity_by_slot {
	double periods[SIFT_MOST_SLOTS];
	uint64_t untimed_period; /* which is in no window */
};

/* The weight that counts in some entry, in each slot of time, whatever the window. */
bool sift_profile_activity(const struct sift_profile *profile, size_t event,
                           struct sift_activity_by_slot *activity);

/*
 * Fills the empty @annotation with the own samples of @symbol in the window. It gets one function; or one for
 * each copy that a JIT made.
 */
bool sift_profile_annotate(const struct sift_profile *profile, size_t event, const struct sift_symbol *symbol,
                           struct sift_annotation *annotation);
