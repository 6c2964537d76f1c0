/* How tasks and call paths become the frames of a flame graph. */
#pragma once

#include "decode/profile/paths.h"
#include "export/formats/flame/flame.h"

/* As sift_flame_begin(). If @comm is NULL the thread is named as perf names it. */
void sift_flame_begin_task(struct sift_flame *flame, const struct sift_task *task, const char *comm);
/*
 * As sift_flame_push(), for each function of @path, and a mark beyond the outermost if it was @cut_short.
 * Frames get @kind, though those of a user and of one who waits vary with their code. A waker's path goes
 * upside down, so that the wakeup meets the wait below it.
 */
void sift_flame_push_path(struct sift_flame *flame, const struct sift_path *path, bool cut_short,
                          enum sift_frame_kind kind);
/* Adds what @paths has summed of @event, weighted by period. */
int sift_flame_add_samples(struct sift_flame *flame, enum sift_flame_side side,
                           const struct sift_paths *paths, const struct sift_attr *event,
                           struct sift_error *err);
