/*
 * Finds the path of each sample's stack, and adds the sample to its tally. Both searches miss the caches, and
 * need nothing of the recording, so a second thread can do them, in the same order, while the first reads on.
 */
#pragma once

#include "decode/profile/tally.h"
#include "reader/base/channel.h"

struct sift_tallier {
	struct sift_paths *paths;
	struct sift_tallies *tallies;
	char apart[2 * SIFT_CACHE_LINE]; /* from what the first thread writes */
	/* If it has a worker, nothing else may use the tallies, or the paths apart from their sites. */
	struct sift_channel channel;
	SIFT_VEC(uint32_t) stack; /* the sites of the next sample's, innermost first */
};

/* It must not move. */
void sift_tallier_init(struct sift_tallier *tallier, struct sift_paths *paths, struct sift_tallies *tallies);
/* Adds a sample with `stack`, which it empties. False when out of memory. Finish the channel after the last.
 */
bool sift_tallier_add(struct sift_tallier *tallier, const struct sift_setting *setting,
                      struct sift_hit_tally tally);
void sift_tallier_free(struct sift_tallier *tallier);
