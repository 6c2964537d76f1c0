/*
 * Notices CPUs that go offline, as all but one do in a suspend. The kernel then ends the counters that are on
 * the whole CPU, for good and without a word.
 */
#pragma once

#include "tools/record/run/target.h"

/* A counter of our own on each CPU, whose clock stops with the others. All zeros is none. */
typedef SIFT_VEC(int) sift_sentinels;

/* False when out of memory. */
bool sift_sentinels_post(sift_sentinels *sentinels, const sift_cpu_list *cpus);
/* How many of the CPUs have been offline since. */
size_t sift_sentinels_fallen(const sift_sentinels *sentinels);
void sift_sentinels_free(sift_sentinels *sentinels);
