/* The part of `flamegraph` that draws waits: --off-cpu, --wall and --wakers. */
#pragma once

#include "export/formats/flame/flame.h"
#include "tools/session.h"

/* Adds the recording at @path, or if that is NULL the input, in nanoseconds. */
int sift_flame_add_waits(struct sift_session *session, struct sift_flame *flame, enum sift_flame_side side,
                         const char *path);
