/* How tasks and call paths become the frames of a flame graph. */
#pragma once

#include "decode/profile/paths.h"
#include "export/formats/flame/flame.h"

/* What a thread was doing in a path. */
enum sift_activity {
	SIFT_ACTIVITY_RUNNING,
	SIFT_ACTIVITY_WAITING,
	SIFT_ACTIVITY_WAKING, /* it goes upside down, so that the wakeup meets the wait below it */
};

/* As sift_flame_begin(). If @comm is NULL the thread is named as perf names it. */
void sift_flame_begin_task(struct sift_flame *flame, const struct sift_task *task, const char *comm);
/* As sift_flame_push(), for each function of @path, and a mark beyond the outermost if it was @cut_short. */
void sift_flame_push_path(struct sift_flame *flame, const struct sift_path *path, bool cut_short,
                          enum sift_activity activity);
/* Adds what @paths has summed of @event, weighted by period. */
int sift_flame_add_samples(struct sift_flame *flame, enum sift_flame_side side,
                           const struct sift_paths *paths, const struct sift_attr *event,
                           struct sift_error *err);
