/*
 * Runs the merger on a thread of its own, a few batches ahead. That is possible for a mapped recording whose
 * header is final: records stay where they are, and nothing that both threads read changes any more. If the
 * reading is single_pass, the scan goes on in that thread too, so leave the health alone until the end.
 */
#pragma once

#include <stdatomic.h>

#include "reader/base/workers.h"
#include "reader/order/merger.h"

/* How many records early their user fetches them. An array of refs has twice as many to spare at its end. */
#define SIFT_READAHEAD_PREFETCH 20

/* All zeros is a readahead that has not been started. */
struct sift_readahead {
	struct sift_readahead_batch *batches; /* NULL unless it runs */
	struct sift_readahead_batch *in_use;
	struct sift_merger *merger;
	struct sift_watcher watcher;

	struct sift_workers *worker;
	atomic_size_t used; /* batches so far */
	int rc;             /* the merger's last answer; this and `err` belong to the worker */
	struct sift_error err;
};

/* Starts it, if a thread can run @merger and is worth it. From then on, only the readahead may use @merger.
 * Returns 0 or -1. */
int sift_readahead_start(struct sift_readahead *readahead, struct sift_merger *merger,
                         struct sift_workers *worker, struct sift_error *err);
/* Waits for the next batch, and points *@refs to it. Returns as sift_merger_next(). */
int sift_readahead_next(struct sift_readahead *readahead, const struct sift_record_ref **refs,
                        struct sift_error *err);
void sift_readahead_stop(struct sift_readahead *readahead);
