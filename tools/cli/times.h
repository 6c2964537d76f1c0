/* Times and durations as users type them. All arithmetic is exact. */
#pragma once

#include "reader/header/header.h"

/* A number such as "2" or "0.25", times @unit. */
bool sift_parse_decimal(struct sift_text text, uint64_t unit, uint64_t *value);
/* "1.5s", "200ms", "40us" or "7ns"; a bare number counts in @bare_unit_ns. False for anything else. */
bool sift_parse_duration(struct sift_text text, uint64_t bare_unit_ns, uint64_t *ns);

struct sift_moment {
	enum {
		SIFT_MOMENT_NONE,
		SIFT_MOMENT_TRACE,
		SIFT_MOMENT_FROM_START,
		SIFT_MOMENT_UTC
	} base;
	uint64_t ns;
};

/* Trace seconds, "+DURATION", an ISO 8601 date and time, or nothing. @option is for the message. */
int sift_moment_parse(struct sift_moment *moment, struct sift_text text, const char *option,
                      struct sift_error *err);
/* Sets *@time to the trace time; which is at least 1, or 0 for SIFT_MOMENT_NONE. */
int sift_moment_resolve(const struct sift_moment *moment, const struct sift_header *header, uint64_t *time,
                        struct sift_error *err);
