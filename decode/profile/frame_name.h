/* The name of a frame, in flame graphs and on timelines. */
#pragma once

#include "decode/profile/paths.h"

struct sift_frame_name {
	char text[1024]; /* a kernel's names have at most 512 bytes */
};

/*
 * What a graph calls @frame, perhaps in @room. Code without a symbol goes by its @file, as in
 * stackcollapse-perf.pl; by address it would be dust. A guest's function is marked, to keep it from the
 * host's.
 */
const char *sift_frame_name(struct sift_frame_name *room, const struct sift_stack_frame *frame,
                            const char *file);
