/*
 * Finds the times of which records are missing. It takes the records in file order, since only that tells
 * which one came before a LOST record in the same buffer.
 */
#pragma once

#include "reader/input/overwriting.h"
#include "reader/record/event.h"

struct sift_found_gap {
	uint64_t start_ns; /* 0 for the start of the recording */
	struct sift_gap gap;
};

/* Set the header, and leave the rest zero. */
struct sift_gap_finder {
	const struct sift_header *header;

	SIFT_VEC(struct sift_found_gap) found; /* for the caller to take */
	SIFT_VEC(uint64_t)
	latest; /* the time of each buffer's last record. The caller may skip records by setting it. */
	struct sift_found_gap open_gap; /* which ends at the time of the next record */
	bool has_open_gap;              /* then no record may be skipped */
	uint64_t buffers;               /* how many the recorder had, if it says */
	uint64_t round_ns[2];           /* the newest time at the last round marker, and at the one before */
	SIFT_VEC(struct sift_buffer_losses) losses; /* by the position of their ids */
	struct sift_overwriting overwriting;
};

/* These return 0 or -1. */

/* Takes one of the kernel's records. */
int sift_gap_finder_add(struct sift_gap_finder *finder, const struct sift_frame *frame,
                        struct sift_stamp stamp, struct sift_error *err);
/* Notes that some CPUs' records are missing from @start_ns to the end. */
int sift_gap_finder_add_tail(struct sift_gap_finder *finder, uint64_t start_ns, struct sift_error *err);
/* Notes that the file stops here, though the recording went on. */
int sift_gap_finder_note_cut(struct sift_gap_finder *finder, struct sift_error *err);
/* After the last record. @has_untold_losses says that the closing totals exceed what LOST records told. */
int sift_gap_finder_finish(struct sift_gap_finder *finder, bool has_untold_losses, struct sift_error *err);

void sift_gap_finder_end_round(struct sift_gap_finder *finder, uint64_t newest_ns);
void sift_gap_finder_free(struct sift_gap_finder *finder);
