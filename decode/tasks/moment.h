/* A time as a user gave it, which only a recording can turn into trace time. */
#pragma once

#include "reader/header/header.h"

struct sift_moment {
	enum {
		SIFT_MOMENT_NONE,
		SIFT_MOMENT_TRACE,
		SIFT_MOMENT_FROM_START,
		SIFT_MOMENT_UTC
	} base;
	uint64_t ns;
};

/* Sets *@time to the trace time; which is at least 1, or 0 for SIFT_MOMENT_NONE. */
int sift_moment_resolve(const struct sift_moment *moment, const struct sift_header *header, uint64_t *time,
                        struct sift_error *err);
