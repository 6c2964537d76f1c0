/*
 * Puts records in time order. A recording is a series of sorted runs, so it merges runs, and never queues
 * single records. Equal times keep file order, and a record with no time stays behind the one before it.
 * In a buffer that was written backward, each record is a run, and equal times go against file order.
 *
 * A block waits unopened until its oldest record is due. Then it is split into runs, and each of those waits
 * until its first record is due. So the tournament that every record passes through holds about one run per
 * CPU.
 */
#pragma once

#include "reader/base/heap.h"
#include "reader/order/store.h"
#include "reader/order/tournament.h"
#include "reader/order/watermarks.h"

/* A record whose turn has come, or the start of a gap. */
struct sift_record_ref {
	const uint8_t *at; /* NULL for a gap */
	uint64_t time;
	union {
		struct {
			const struct sift_attr *attr; /* if it is a usual sample, with a time; else NULL */
			size_t length;
		};
		struct sift_gap gap;
	};
};

struct sift_merger {
	struct sift_scanner *scanner;
	const struct sift_header *header;
	struct sift_watcher watcher;
	struct sift_store store;
	uint64_t time_mask; /* 0 to deliver in file order: all times then compare equal */

	sift_heap waiting; /* of struct run, as is the tournament */
	struct sift_tournament active;
	size_t ahead;               /* how far each of them is prefetched */
	uint64_t horizon;           /* before this time, nothing competes with the active runs */
	uint64_t watermark;         /* no record older than this is still to be scanned */
	uint64_t round_newest;      /* the newest time when the last round ended */
	sift_watermarks watermarks; /* of a file that is scanned twice */
	uint64_t gaps;              /* how many have been found */
	bool scanned_all;
	bool runs_ahead; /* records must stay in place after their turn */

	uint64_t now;           /* the newest time delivered */
	uint64_t delivered;     /* bytes of mapped blocks, for the progress bar */
	const struct run *last; /* that the last record came from */
	struct run *spent;      /* the same, if that ended it: the record still borrows its block */
	struct run *spare;
	struct sift_arena runs;
};

/* Scans until the recording's events and start are known: a whole file, or the first rounds of a stream. */
int sift_merger_start(struct sift_merger *merger, struct sift_scanner *scanner, bool file_order,
                      struct sift_error *err);

/*
 * Fills in up to @room of @refs. Returns how many, 0 at the end, or -1. A record that is not mapped comes
 * alone, and lasts until the next call.
 */
int sift_merger_next(struct sift_merger *merger, struct sift_record_ref *refs, size_t room,
                     struct sift_error *err);
/* Where the record at @at is stored. Unless it is mapped, it must be the last that was delivered. */
struct sift_place sift_merger_place(const struct sift_merger *merger, const uint8_t *at);
void sift_merger_free(struct sift_merger *merger);
