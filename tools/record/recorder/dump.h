/* Writes a snapshot of the rings as a recording that stands alone. */
#pragma once

#include "reader/record/memo.h"
#include "tools/record/capture/snapshot.h"

struct sift_recorder;

/* Times are on the recording's clock. */
struct sift_dump {
	struct sift_snapshot snapshot;
	uint64_t until_ns;
	struct sift_memo trigger; /* has no kind unless a stall set it off */
	int32_t pid, tid;         /* of that stall */
	uint64_t whole_from_ns;   /* of all rings, once it is written */
};

/*
 * Both return 0, or -1 with the session's error set. They read no ring and no clock, and leave the recorder
 * unfit to go on.
 */

/* To the recorder's destination. */
int sift_dump_write(struct sift_recorder *r, struct sift_dump *dump);
/* To the file @name of a series, with its archive. It tells of that on the console. */
int sift_dump_store(struct sift_recorder *r, struct sift_dump *dump, const char *name);
