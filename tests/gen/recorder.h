/*
 * Scrambles records the way a recording does. They collect in one buffer per CPU, and each round drains the
 * buffers in a random order, each up to a random moment. Memory follows the size of a round.
 */
#pragma once

#include "tests/gen/writer.h"

struct recorder_options {
	size_t round_bytes; /* default 512 KiB */
	bool no_markers;    /* leave out FINISHED_ROUND, as is always done in data.N files */
	/* Hold buffers back for longer than the markers allow. Only a live listing cannot repair that. */
	bool break_promise;
	/* If set, buffers of this size overwrite their oldest records, and are saved at the end, newest
	 * first. */
	size_t ring_bytes;
};

struct recorder;

/* Takes over the records of @w, which was opened with @file. They must come in time order. */
struct recorder *recorder_start(struct writer *w, const struct writer_options *file,
                                const struct recorder_options *options, uint64_t seed);
/*
 * Drains what is left, and frees the recorder. The writer stays open. Returns the time from which no record
 * was overwritten.
 */
uint64_t recorder_stop(struct recorder *r);
