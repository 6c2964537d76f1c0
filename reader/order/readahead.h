/*
 * Runs the merger on a thread of its own, a few batches ahead. That is possible for a mapped recording whose
 * header is final: records stay where they are, and nothing that both threads read changes any more. If the
 * reading is single_pass, the scan goes on in that thread too, so leave the health alone until the end.
 */
#pragma once

#include <stdatomic.h>

#include "reader/base/workers.h"
#include "reader/order/merger.h"

#define SIFT_READAHEAD_PREFETCH 12

/* All zeros is a readahead that has not been started. */
struct sift_readahead {
	const struct sift_record_ref *next, *end; /* in the batch that is being used */
	struct sift_readahead_batch *batches;     /* NULL unless it runs */
	struct sift_merger *merger;
	struct sift_watcher watcher;

	struct sift_workers worker;
	atomic_size_t used; /* batches so far */
	int rc;             /* the merger's last answer; this and `err` belong to the worker */
	struct sift_error err;
};

/* Starts it, if a thread can run @merger and is worth it. From then on, only the readahead may use @merger.
 * Returns 0 or -1. */
int sift_readahead_start(struct sift_readahead *readahead, struct sift_merger *merger,
                         struct sift_error *err);
/* Waits for the next batch. Returns 1, 0 at the end, or -1. */
int sift_readahead_refill(struct sift_readahead *readahead, struct sift_error *err);
void sift_readahead_stop(struct sift_readahead *readahead);

/* Takes a record from a batch that is not used up. Another core saw the records last, so prefetch. */
static inline const struct sift_record_ref *sift_readahead_take(struct sift_readahead *readahead)
{
	const uint8_t *soon = readahead->next[SIFT_READAHEAD_PREFETCH].at;

	__builtin_prefetch(soon);
	__builtin_prefetch(
		(const void *)((uintptr_t)soon + 64)); /* NOLINT(performance-no-int-to-ptr): may be NULL */
	__builtin_prefetch(readahead->next + 2 * SIFT_READAHEAD_PREFETCH);
	return readahead->next++;
}
