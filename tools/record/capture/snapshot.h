/*
 * Copies of the rings that the kernel overwrites. They are not paused for it, so nothing is lost: what the
 * kernel may have touched meanwhile is left out. A snapshot can be added to, and so cover more than they
 * hold.
 */
#pragma once

#include "tools/record/capture/agenda.h"
#include "tools/record/capture/rings.h"

/* What was taken from a ring at one time, newest record first. The last may be cut. */
struct sift_piece {
	uint8_t *at;
	size_t len;
	bool lacks_older; /* records that were wanted had been overwritten */
};

struct sift_ring_copy {
	SIFT_VEC(struct sift_piece) pieces;
	uint64_t head;          /* where the ring stood at the last */
	uint64_t whole_from_ns; /* once listed, if the first lacks older records: the time of its oldest */
};

/* Starts with the first two members set. */
struct sift_snapshot {
	uint64_t sample_type;
	uint64_t since_ns;                      /* older records are not wanted */
	SIFT_VEC(struct sift_ring_copy) copies; /* by the index of their rings */
	size_t size;                            /* of all pieces */
	struct sift_arena losses;               /* the records of the holes between them */
};

/* Both give false when out of memory. */

/* Adds what is new in the rings. With @are_still, no event writes to them any more. */
bool sift_snapshot_take(struct sift_snapshot *snapshot, const struct sift_rings *rings, bool are_still);
/*
 * Adds its records up to @until_ns, with a LOST record for each hole, and sets `whole_from_ns`. It reads
 * nothing of the kernel's, and may be called once.
 */
bool sift_snapshot_list(struct sift_snapshot *snapshot, const struct sift_rings *rings, uint64_t until_ns,
                        sift_agenda *agenda);
void sift_snapshot_free(struct sift_snapshot *snapshot);
