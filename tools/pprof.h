/* `export --format pprof`: the stacks that `flamegraph` would draw, as a profile. */
#pragma once

#include "tools/session.h"

struct sift_pprof_options {
	const char *event;
	bool off_cpu, wall;
};

/* Opens the output, reads the recordings and writes their profile. Returns 0 or -1. */
int sift_export_pprof(struct sift_session *session, const struct sift_pprof_options *options);
