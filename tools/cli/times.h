/* Times and durations as users type them. All arithmetic is exact. */
#pragma once

#include "decode/tasks/moment.h"

/* A number such as "2" or "0.25", times @unit. */
bool sift_parse_decimal(struct sift_text text, uint64_t unit, uint64_t *value);
/*
 * "1.5s", "200ms", "40us" or "7ns"; false for anything else. A bare number counts in @bare_unit_ns. If that
 * is 0 it could be in any unit, and so must be 0 itself.
 */
bool sift_parse_duration(struct sift_text text, uint64_t bare_unit_ns, uint64_t *ns);

/* Trace seconds, "+DURATION", an ISO 8601 date and time, or nothing. @option is for the message. */
int sift_moment_parse(struct sift_moment *moment, struct sift_text text, const char *option,
                      struct sift_error *err);
