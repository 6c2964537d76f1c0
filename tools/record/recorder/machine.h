/*
 * Writes the memos about the machine (reader/record/memo.h): the command's pid, the names of block devices if
 * their events are recorded, and for --why steal time and throttling. The calls come in this order.
 */
#pragma once

#include "reader/base/map.h"
#include "tools/record/host/probe.h"
#include "tools/record/throttle/watch.h"

struct sift_recorder;

/* All zeros writes none. */
struct sift_machine {
	bool names_devices, tells_steal;
	struct sift_map named; /* the devices that have their memos */
	uint64_t steal_ns;     /* when that was last read, on CLOCK_MONOTONIC */
	struct sift_throttle_watch watch;
	/* From and until when no throttling was missed, on the recording's clock. The second is 0 if it is
	 * off. */
	uint64_t watched_since_ns, watched_ns;
	struct sift_probe probe;
};

/* After sift_memos_prepare(). */
void sift_machine_prepare(struct sift_recorder *r);
/* Just before the run starts. For --why, it tells the user what this kernel cannot give. */
void sift_machine_launch(struct sift_recorder *r);
/* For a file that begins at @time, later than that. */
void sift_machine_introduce(struct sift_recorder *r, uint64_t time);
/* At least four times a second, unless the flight recorder @is_idle. */
void sift_machine_keep_up(struct sift_recorder *r, bool is_idle);
/* Whether a dump must leave out @record, since others that belong with it were missed. */
bool sift_machine_disowns(const struct sift_machine *machine, const uint8_t *record);
/* Whenever the buffers are drained. */
void sift_machine_drain(struct sift_recorder *r);
/* Returns 0, or -1 with the session's error set if a memo is missing for lack of memory. */
int sift_machine_finish(struct sift_recorder *r);
void sift_machine_free(struct sift_machine *machine);
