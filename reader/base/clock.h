#pragma once

#include <time.h>

#include "reader/base/util.h"

#define SIFT_UTC_SIZE 48

/*
 * Writes a time since 1970 into @text, and returns that: "2026-01-31T23:59:59.123456789Z", or @for_people
 * "2026-01-31 23:59:59.123456".
 */
const char *sift_format_utc(char text[SIFT_UTC_SIZE], uint64_t ns, bool for_people);

static inline uint64_t sift_clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return now.tv_sec * SIFT_SECOND + now.tv_nsec;
}
