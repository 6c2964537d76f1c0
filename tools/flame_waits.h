/* The part of `flamegraph` that draws waits: --off-cpu, --wall and --wakers. */
#pragma once

#include "export/formats/flame/flame.h"
#include "tools/session.h"

struct sift_flame_wait_options {
	bool is_wall, with_wakers;
	const char *event; /* whose samples tell the time on a CPU; or NULL */
};

/* Adds the recording of @origin, in nanoseconds. */
int sift_flame_add_waits(struct sift_session *session, struct sift_origin *origin,
                         struct sift_flame_wait_options wanted, struct sift_flame *flame,
                         enum sift_flame_side side);
