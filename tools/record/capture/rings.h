/*
 * The buffers through which the kernel hands over records. All counters of one CPU, or thread, share one.
 * With --overwrite there are two: one that the kernel goes round backward for the samples, and a small one
 * that is drained as usual for the records of tasks.
 */
#pragma once

#include "export/formats/perf_data/writer.h"
#include "tools/record/capture/aliases.h"
#include "tools/record/capture/ledger.h"
#include "tools/record/capture/settings.h"
#include "tools/record/run/run.h"

struct sift_ring {
	struct perf_event_mmap_page *control; /* NULL until it is mapped; the records begin a page later */
	const uint8_t *data;
	size_t size;
	bool is_overwritten;
	struct sift_counter_fd owner;       /* the first counter of its CPU or thread, which is mapped */
	const struct sift_aliases *aliases; /* NULL unless a counter that was opened late writes here */
	size_t watched;                     /* the index of the counter that is polled */
	size_t joined; /* the counters before this index have been given their buffer, if it is this one */
	/* The records that its counters lost, once those are added, less what LOST records told. */
	int64_t unreported;
	bool counts_no_losses;   /* one of them cannot tell */
	bool was_nearly_full[2]; /* it may have been full, at the last two drainings that found any records */
	size_t poll;             /* its index among the run's polls */
};

/* All zeros is none. */
struct sift_rings {
	SIFT_VEC(struct sift_ring) all;
	struct sift_map by_place;
	const struct sift_event_list *events;
	size_t size;     /* of each that has samples */
	bool are_paired; /* for --overwrite */
	struct sift_aliases aliases;
};

/* Maps a buffer for each thread or online CPU that the run has counters for, and has the run watch it. */
int sift_rings_map(struct sift_rings *rings, struct sift_run *run,
                   const struct sift_record_settings *settings);
/* The same for a CPU that was offline, or has new counters. */
int sift_rings_extend(struct sift_rings *rings, struct sift_run *run, int32_t cpu);
void sift_rings_unmap(struct sift_rings *rings);
struct sift_ring *sift_ring_of(const struct sift_rings *rings, const struct sift_counter_fd *counter);
/* The one that is drained; NULL if @cpu has none. */
struct sift_ring *sift_ring_on(const struct sift_rings *rings, int32_t cpu);
/* After a wait. The counter of a task that has exited is always ready, so another has to take its turn. */
void sift_rings_rewatch(struct sift_rings *rings, struct sift_run *run);

/* @at is a position such as the head's, which may lie past the end. */
void sift_ring_copy_out(const struct sift_ring *ring, uint64_t at, size_t size, void *copy);
/* Moves all that @ring holds to @w, unless that is NULL, and enters it in @ledger. Not if it is overwritten.
 */
void sift_ring_drain(struct sift_ring *ring, struct sift_perf_writer *w, struct sift_ledger *ledger);
