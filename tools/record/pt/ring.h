/* Copies trace from an AUX buffer, which the hardware fills round and round, into a recording. */
#pragma once

#include <linux/perf_event.h>

#include "export/formats/perf_data/writer.h"

/* Set the members before the blank line, and leave the rest zero. */
struct sift_aux_ring {
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size; /* a power of two */
	struct sift_aux_buffer origin;

	uint64_t position;       /* in all that the ring has carried, at the end of what was saved last */
	uint8_t last_bytes[256]; /* the bytes before it, at the last snapshot */
};

/* Both take the TSC of the moment, and return how many bytes they saved. */

/* Saves all that is new, and gives the room back to the kernel. */
size_t sift_aux_ring_drain(struct sift_aux_ring *ring, struct sift_perf_writer *w, uint64_t tsc);
/*
 * For a ring that the hardware overwrites, and that is paused: saves its newest bytes, up to @most, unless
 * nothing was traced since the last time.
 */
size_t sift_aux_ring_snapshot(struct sift_aux_ring *ring, struct sift_perf_writer *w, uint64_t tsc,
                              size_t most);
