/*
 * Scrambles records the way a recording does. They collect in one buffer per CPU, and each round drains the
 * buffers in a random order, each up to a random moment. Memory follows the size of a round.
 */
#pragma once

#include "tests/gen/writer.h"

struct recorder_options {
	size_t round_bytes; /* default 512 KiB */
	bool no_markers;    /* leave out FINISHED_ROUND, as is always done in data.N files */
	/* Hold buffers back for longer than the markers allow. Only a seekable reader can repair that. */
	bool break_promise;
};

struct recorder;

/* Takes over the records of @w, which was opened with @file. They must come in time order. */
struct recorder *recorder_start(struct writer *w, const struct writer_options *file,
                                const struct recorder_options *options, uint64_t seed);
/* Drains what is left, and frees the recorder. The writer stays open. */
void recorder_stop(struct recorder *r);
