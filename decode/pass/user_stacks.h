/*
 * The user halves of call chains, which newer kernels send after their samples, and perf 6.12 does not know.
 * They are gathered in a pass of their own, so that the samples can be joined to them and still stay in
 * order. All zeros is empty.
 */
#pragma once

#include "decode/symbols/hits.h"

struct sift_pass;

struct sift_user_stacks {
	struct sift_map by_cookie;
	struct sift_intern stacks;
	SIFT_VEC(uint64_t) joined;
	bool is_gathered;
};

/* Fills the pass's `user_stacks`, if its recording has any. Call it from start(). Returns 0 or -1. */
int sift_pass_gather_user_stacks(struct sift_pass *pass);
/* Gives @hit its whole chain, until the next call, if its other half is here. False when out of memory. */
bool sift_user_stacks_join(struct sift_user_stacks *stacks, struct sift_hit *hit);
/* For a sample that sift_sample_is_deferred(). Empty if its other half never came. */
struct sift_words sift_user_stacks_find(const struct sift_user_stacks *stacks,
                                        const struct sift_event *event);
void sift_user_stacks_free(struct sift_user_stacks *stacks);
