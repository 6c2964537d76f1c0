/* Gives the worst delays of a timeline the holders that `sched why` finds for them. */
#pragma once

#include "offcpu/timeline/timeline.h"

/* Reads @origin once more, unless the finished @timeline has no delays. Returns 0 or -1. */
int sift_timeline_find_holders(struct sift_timeline *timeline, struct sift_origin *origin,
                               struct sift_error *err);
