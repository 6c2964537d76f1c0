/*
 * A kernel can put off unwinding a user stack until the task returns to user space. The sample's call chain
 * then ends in a cookie, and a later record has the rest. This holds such samples until then. All zeros is
 * empty.
 */
#pragma once

#include "decode/tasks/tasks.h"

struct sift_deferred {
	struct sift_deferred *next;
	struct sift_event event; /* its call chain is whole once it is released */
	uint64_t number;
	uint64_t *chain;
	uint8_t record[];
};

struct sift_deferred_list {
	struct sift_deferred *first, *last;
};

struct sift_deferrals {
	SIFT_VEC(struct sift_deferred_list) by_task;
	struct sift_deferred_list released;
	struct sift_deferred *taken;
	size_t held_bytes;
};

static inline bool sift_sample_is_deferred(const struct sift_event *event)
{
	struct sift_words chain = event->sample.callchain;

	return chain.count >= 2 && sift_word(chain, chain.count - 2) == SIFT_CONTEXT_USER_DEFERRED;
}

/* Puts @user in the place of the marker and the cookie that end @kernel. @room must hold both. */
struct sift_words sift_chain_join(uint64_t *room, struct sift_words kernel, struct sift_words user);

/* These give false when out of memory. */

/* Keeps a copy of a deferred sample of @task, with its @number. */
bool sift_deferrals_hold(struct sift_deferrals *deferrals, const struct sift_header *header,
                         const struct sift_event *event, const struct sift_task *task, uint64_t number);
/* Releases @task's samples. Those with the cookie of @event, a CALLCHAIN_DEFERRED, get its frames. */
bool sift_deferrals_complete(struct sift_deferrals *deferrals, const struct sift_event *event,
                             const struct sift_task *task);
/* Releases all samples, with no user frames. */
void sift_deferrals_give_up(struct sift_deferrals *deferrals);

/* The next released sample, which lasts until the next call; or NULL. */
const struct sift_deferred *sift_deferrals_take(struct sift_deferrals *deferrals);
void sift_deferrals_free(struct sift_deferrals *deferrals);
