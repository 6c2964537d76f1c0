/* Numbers, sizes, durations and times as users type them. All arithmetic is exact. */
#pragma once

#include "decode/tasks/moment.h"

/* Takes "3" or "0-7" from the front of a list such as "0-7,9". False at its end, or if it is malformed. */
bool sift_take_range(struct sift_text *ranges, uint64_t *first, uint64_t *last);

/* A number such as "2" or "0.25", times @unit. */
bool sift_parse_decimal(struct sift_text text, uint64_t unit, uint64_t *value);
/*
 * "1.5s", "200ms", "40us" or "7ns"; false for anything else. A bare number counts in @bare_unit_ns. If that
 * is 0 it could be in any unit, and so must be 0 itself.
 */
bool sift_parse_duration(struct sift_text text, uint64_t bare_unit_ns, uint64_t *ns);

struct sift_unit_name {
	const char *name; /* in any case */
	uint64_t size;
};

/* A number with one of the @units, which end with zeros. 0 for anything else. */
uint64_t sift_parse_quantity(struct sift_text text, const struct sift_unit_name *units);
/* The same for "8K" or "1.5 MiB". A bare whole number counts in @bare_unit. */
uint64_t sift_parse_size(struct sift_text text, uint64_t bare_unit);

/* Trace seconds, "+DURATION", an ISO 8601 date and time, or nothing. @option is for the message. */
int sift_moment_parse(struct sift_moment *moment, struct sift_text text, const char *option,
                      struct sift_error *err);
