/*
 * Runs the merger on a thread of its own, a few batches ahead. That is possible for a mapped recording whose
 * header is final: records stay where they are, and nothing that both threads read changes any more. If the
 * reading is hasty, the scan goes on in that thread too, so leave the health alone until the end.
 */
#pragma once

#include <pthread.h>

#include "reader/order/merger.h"

#define SIFT_RELAY_BATCHES 8
#define SIFT_RELAY_LOOK_AHEAD 12

/* All zeros is a relay that has not been started. */
struct sift_relay {
	const struct sift_ticket *next, *end; /* in the batch that is being used */
	struct sift_relay_batch *batches;     /* NULL unless it runs */
	struct sift_merger *merger;
	struct sift_watcher watcher;

	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	uint64_t filled, used; /* batches so far; these and `stopping` are under the lock */
	bool stopping;
	struct sift_error err;
};

/* Starts it, if a thread can run @merger and is worth it. From then on, only the relay may use @merger.
 * Returns 0 or -1. */
int sift_relay_start(struct sift_relay *relay, struct sift_merger *merger, struct sift_error *err);
/* Waits for the next batch. Returns 1, 0 at the end, or -1. */
int sift_relay_refill(struct sift_relay *relay, struct sift_error *err);
void sift_relay_stop(struct sift_relay *relay);

/* Takes a ticket from a batch that is not used up. Another core saw its record last, so look ahead. */
static inline const struct sift_ticket *sift_relay_take(struct sift_relay *relay)
{
	const uint8_t *soon = relay->next[SIFT_RELAY_LOOK_AHEAD].at;

	__builtin_prefetch(soon);
	__builtin_prefetch(
		(const void *)((uintptr_t)soon + 64)); /* NOLINT(performance-no-int-to-ptr): may be NULL */
	__builtin_prefetch(relay->next + 2 * SIFT_RELAY_LOOK_AHEAD);
	return relay->next++;
}
