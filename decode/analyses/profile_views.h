/*
 * What a profile that keeps times can tell besides its entries, without the recording. Each is of the event
 * with the index @event, and of the tasks in focus. Calls give false when out of memory.
 */
#pragma once

#include "decode/analyses/annotation.h"
#include "decode/profile/profile.h"

/*
 * What the shares in these views are of. They reach code that is filtered out, so in place of a relative
 * total, which they could exceed, this is the usual one.
 */
struct sift_weight sift_profile_whole(const struct sift_profile *profile, size_t event);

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
 * Fills the empty @annotation with the own samples of @symbol in the window, or in a profile of branches
 * those that it took; and with the costs of its blocks. It gets one function; or one for each copy that a JIT
 * made.
 */
bool sift_profile_annotate(const struct sift_profile *profile, size_t event, const struct sift_symbol *symbol,
                           struct sift_annotation *annotation);

struct sift_hot_function {
	const struct sift_symbol *symbol;
	uint64_t period; /* its own */
};

typedef SIFT_VEC(struct sift_hot_function) sift_hot_functions;

/* Fills the empty @functions with those in the window that have samples and pass the filter, the hottest
 * first. */
bool sift_profile_rank(const struct sift_profile *profile, size_t event, sift_hot_functions *functions);
