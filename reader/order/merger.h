/*
 * Puts records in time order. A recording is a series of sorted runs, so it merges runs, and never queues
 * single records. Equal times keep file order, and a record with no time stays behind the one before it.
 *
 * A block waits unopened until its oldest record is due. Then it is split into runs, and each of those waits
 * until its first record is due. So the heap that every record passes through holds about one run per CPU.
 */
#pragma once

#include "reader/base/heap.h"
#include "reader/order/store.h"

struct sift_merger {
	struct sift_scanner *scanner;
	struct sift_store store;
	uint64_t time_mask; /* 0 to deliver in file order: all times then compare equal */

	sift_heap active, waiting; /* of struct run */
	uint64_t horizon;          /* before this time, nothing competes with the active runs */
	uint64_t watermark;        /* no record older than this is still to be scanned */
	uint64_t round_newest;     /* the newest time when the last round ended */
	bool scanned_all;

	uint64_t now;       /* the newest time delivered */
	uint64_t delivered; /* bytes of mapped blocks, for the progress bar */
	struct run *spent;  /* the last record came from it, and still borrows its block */
	struct run *spare;
	struct sift_arena runs;
};

/* Scans until the recording's events and its start are known: a whole file, or the first rounds of a stream.
 */
int sift_merger_start(struct sift_merger *merger, struct sift_scanner *scanner, bool file_order,
                      struct sift_error *err);

/*
 * Sets the frame, time and place of @event to those of the next record; or all of it, for a gap. Returns 1, 0
 * at the end, or -1.
 */
int sift_merger_next(struct sift_merger *merger, struct sift_event *event, struct sift_error *err);
void sift_merger_free(struct sift_merger *merger);
