/* Sums of waits on their way into a flame graph. */
#pragma once

#include "export/formats/flame/calls.h"
#include "offcpu/summary.h"

#define SIFT_FLAME_WAIT_KEYS (1 << SIFT_WAITS_BY_TASK | 1 << SIFT_WAITS_BY_NAME | 1 << SIFT_WAITS_BY_STACK)

/*
 * @summary is by those keys. If it is by waker too, the waker's stack goes above the sleeper's.
 * With @marked, a frame on top says that the time was off the CPU, for formats that have no colours.
 */
int sift_flame_pour_waits(const struct sift_wait_summary *summary, struct sift_flame *flame,
                          enum sift_flame_side side, bool marked, struct sift_error *err);
