/*
 * The part that --overwrite has in each step of a recording, in their order: it waits, takes a snapshot of
 * the rings when a dump is wanted, adds to that while a stall goes on, and has it written. Those calls that
 * give an int give 0, or -1 with the session's error set.
 */
#pragma once

#include "tools/record/recorder/dump.h"
#include "tools/record/recorder/triggers.h"

/* All zeros is off. */
struct sift_flight {
	struct sift_triggers triggers;
	struct sift_dump dump;
	bool is_capturing, no_memory;
	uint64_t switched_ns; /* where the last dump that no stall set off ended, on the recording's clock */
};

/* Once the counters are open and the file is described, which it drops. */
int sift_flight_prepare(struct sift_recorder *r);
/* Once the run has started: says so, since hours may pass until there is a file to show for it. */
void sift_flight_announce(struct sift_recorder *r);
/* How long the recorder may sleep. */
uint64_t sift_flight_timeout_ns(const struct sift_flight *flight);
/* Whenever the buffers are drained. */
void sift_flight_drain(struct sift_recorder *r);
/* After that, in the main loop. */
int sift_flight_keep_up(struct sift_recorder *r);
/* Once the run is over, but before it is stopped. */
int sift_flight_wind_up(struct sift_recorder *r);
/* After the last draining: makes the last dump, if there is to be one. */
int sift_flight_finish(struct sift_recorder *r);
void sift_flight_free(struct sift_flight *flight);
