/*
 * The user halves of call chains, which newer kernels send after their samples, and perf 6.12 does not know.
 * They are gathered in a pass of their own, so that the samples can be joined to them and still stay in
 * order. All zeros is empty.
 */
#pragma once

#include "decode/pass/pass.h"

struct sift_user_stacks {
	struct sift_map by_cookie;
	struct sift_intern stacks;
};

int sift_user_stacks_gather(struct sift_user_stacks *stacks, struct sift_origin *origin,
                            struct sift_error *err);
/* For a sample that sift_sample_is_deferred(). Empty if its other half never came. */
struct sift_words sift_user_stacks_find(const struct sift_user_stacks *stacks,
                                        const struct sift_event *event);
void sift_user_stacks_free(struct sift_user_stacks *stacks);
