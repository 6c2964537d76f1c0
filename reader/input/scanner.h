/* Walks the input in file order, inflating what is compressed, and cuts it into blocks of whole records. */
#pragma once

#include "reader/base/prefetch.h"
#include "reader/input/inflater.h"
#include "reader/input/prescan.h"
#include "reader/input/scan_stats.h"

struct sift_block {
	struct sift_bytes bytes;
	struct sift_part *part;
	uint64_t offset;     /* in the part; if `inflated`, that of the compressed record */
	uint64_t rank;       /* how many bytes of records precede it in the whole recording */
	uint64_t first_time; /* for records at its start that have none: that of the record before it */
	uint64_t min_time;
	bool sorted;
	bool inflated;
	bool mapped;     /* if not, the bytes last only until the next block is asked for */
	bool ends_round; /* with a FINISHED_ROUND record; noted only where it is of use */
};

struct sift_scanner {
	struct sift_input *input;
	struct sift_scan_stats stats;
	struct sift_inflater inflater;
	struct sift_prescan prescan;
	size_t block_size;
	bool single_pass;     /* take the round markers of a mapped file on trust, too */
	bool threaded;        /* other threads may share the work */
	bool is_rescan;       /* the input has been scanned before, so the stats are complete */
	uint64_t total, done; /* bytes of mapped records */

	size_t part;
	uint64_t offset, compressed_at; /* in the part: of the next record, and of the last compressed one */
	uint64_t round_offset;          /* of the last round's end */
	uint64_t rank, time;
	uint64_t records_before; /* this part */
};

void sift_scanner_init(struct sift_scanner *scanner, struct sift_input *input, struct sift_header *header);
/* Before the first block: lets a second thread share the work, where it can. */
void sift_scanner_use_threads(struct sift_scanner *scanner);
/* Returns 1 and a block, 0 at the end, or -1. Damage is no error: it ends a part, and is noted as a flaw. */
int sift_scanner_next(struct sift_scanner *scanner, struct sift_block *block, struct sift_error *err);
/* After the last block of one mapped file: goes back to its first. */
void sift_scanner_rewind(struct sift_scanner *scanner);
/* Tells @watcher how far the work is, given how many mapped bytes have been @scanned and put in order. */
void sift_scanner_report(const struct sift_scanner *scanner, const struct sift_watcher *watcher,
                         uint64_t scanned, uint64_t delivered);
void sift_scanner_free(struct sift_scanner *scanner);

/*
 * Whether to deliver round by round, rather than look through the whole input first. The markers promise
 * nothing about Intel PT data, which is saved only when its buffer fills.
 */
static inline bool sift_scanner_streams(const struct sift_scanner *scanner)
{
	return scanner->input->parts.len == 1 && scanner->stats.header->aux.format != SIFT_AUX_INTEL_PT &&
	       (scanner->input->fd >= 0 || scanner->single_pass);
}
