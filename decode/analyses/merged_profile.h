/* The profiles of many recordings as one. Functions go by their names, so builds may differ. */
#pragma once

#include "decode/pass/pool.h"
#include "decode/profile/profile.h"

/* All zeros is empty. It must not move. */
struct sift_merged_profile {
	struct sift_profile profile; /* its stacks are in the pool */

	SIFT_VEC(struct sift_merged_event *) events;
	size_t parts;
	/* For the part at hand: what each of its sites and paths is here, or 0. */
	SIFT_VEC(const struct sift_site *) sites;
	SIFT_VEC(uint32_t) paths, chain;
	struct sift_arena arena;
};

/* Adds the tallies of the finished @part. */
void sift_profile_merge(struct sift_merged_profile *all, const struct sift_profile *part,
                        struct sift_pool *pool);
/* Makes the entries. Hosts or recordings that are kept apart come in order of oddness. Returns 0 or -1. */
int sift_merged_profile_finish(struct sift_merged_profile *all, struct sift_error *err);
void sift_merged_profile_free(struct sift_merged_profile *all);
