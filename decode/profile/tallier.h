/*
 * Finds the path of each sample's stack, and adds the sample to its tally. Both searches miss the caches, and
 * need nothing of the recording, so a second thread can do them, in the same order, while the first reads on.
 */
#pragma once

#include "decode/profile/tally.h"

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_tallier {
	struct sift_paths *paths;
	struct sift_tallies *tallies;
	bool may_queue; /* until the finish, nothing else uses the tallies, or the paths apart from their
	                   sites */

	SIFT_VEC(uint32_t) stack; /* the sites of the next sample's, innermost first */
	struct sift_tally_queue *queue;
};

/* Both give false when out of memory. */

/* Adds a sample with `stack`, which it empties. */
bool sift_tallier_add(struct sift_tallier *tallier, const struct sift_setting *setting,
                      struct sift_hit_tally tally);
/* Returns when all samples are in the tallies. */
bool sift_tallier_finish(struct sift_tallier *tallier);
void sift_tallier_free(struct sift_tallier *tallier);
