/* Recordings of a few kilobytes that ask for as much time and memory as they can. */
#pragma once

#include "tests/gen/sched_events.h"

struct extreme {
	const char *name;
	void (*write_once)(struct writer *w, unsigned turn);
	/* If not 0, it is compressed, and written so many times that it passes a limit on expansion. */
	unsigned repeats;
};

/* The list ends with one that has no name. */
extern const struct extreme extremes[];

void write_extreme(const char *path, const struct extreme *extreme);
