/* A name that tells a recording from others, and is the same wherever its file is and however it is read. */
#pragma once

#include "reader/recording.h"

/*
 * Such as "web7-3fa90c1e5b22d4a8". It is known once the recording is open, unless that is a live stream, and
 * reads only the two ends of each file. NULL when out of memory.
 */
const char *sift_recording_id(const struct sift_recording *recording, struct sift_arena *arena);
