/*
 * Passes items to a function in the order in which they are sent. If it may, a channel gathers them in
 * batches and runs the function on a second thread, which makes that a stage of a pipeline.
 *
 *	if (!(item = sift_channel_room(channel, sizeof *item, err)))
 *		return -1;
 *	*item = ...;
 *	return sift_channel_send(channel, err);
 */
#pragma once

#include "reader/base/error.h"
#include "reader/base/prefetch.h"
#include "reader/base/workers.h"

#define SIFT_CHANNEL_PREFETCH 1024

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_channel {
	/* Returns 0 or -1. After a failure it gets no more items, and some later call gives its error. */
	int (*take)(void *context, const void *item, struct sift_error *err);
	void *context;
	/* NULL to take each item at once. Else, until the finish, nothing may use what `take` changes. */
	struct sift_workers *worker;

	uint64_t *next,
		*end; /* in the batch that is being filled, where each item follows its size in words */
	struct sift_channel_ring *ring;
};

/* The rarer part of sift_channel_room(). */
int sift_channel_turn(struct sift_channel *channel, size_t words, struct sift_error *err);

/* Where to put the next item. NULL on failure. */
static inline void *sift_channel_room(struct sift_channel *channel, size_t size, struct sift_error *err)
{
	size_t words = 1 + (size + sizeof *channel->next - 1) / sizeof *channel->next;

	if (sift_unlikely(words > (size_t)(channel->end - channel->next)) &&
	    sift_channel_turn(channel, words, err) < 0)
		return NULL;
	/* The other core has read these lines, and a store that waits to get one back holds up all others. */
	for (size_t ahead = 0; ahead < words * sizeof *channel->next; ahead += SIFT_CACHE_LINE)
		sift_prefetch_for_writing((uintptr_t)channel->next + SIFT_CHANNEL_PREFETCH + ahead);
	*channel->next = words;
	return channel->next + 1;
}

/* Returns 0 or -1. */
static inline int sift_channel_send(struct sift_channel *channel, struct sift_error *err)
{
	if (!channel->worker)
		return channel->take(channel->context, channel->next + 1, err);
	channel->next += *channel->next;
	return 0;
}

/* Returns 0 or -1, once all items have been taken. Any later ones are taken as they are sent. */
int sift_channel_finish(struct sift_channel *channel, struct sift_error *err);
/* Drops the items that have not gone to the thread yet. */
void sift_channel_free(struct sift_channel *channel);
