#pragma once

#include <time.h>

#include "reader/base/util.h"

static inline uint64_t sift_clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return now.tv_sec * SIFT_SECOND + now.tv_nsec;
}
