/* The kernel's lists of CPUs. */
#pragma once

#include "reader/base/vec.h"

/* In ascending order. */
typedef SIFT_VEC(int32_t) sift_cpu_list;

/*
 * Replaces @cpus with those that are "online", "present" or "possible". Without sysfs, all three are the
 * first so many. False when out of memory.
 */
bool sift_cpus_read(sift_cpu_list *cpus, const char *which);
bool sift_cpus_have(const sift_cpu_list *cpus, int64_t cpu);
