/* Which formats and payloads libtraceevent can be given without a crash. */
#pragma once

#include "reader/header/tracepoint.h"

#define SIFT_MOST_PAYLOAD ((size_t)UINT16_MAX)
/* A field's offset, plus the offset and the length that it can hold, plus the most that the guard allows. */
#define SIFT_GUARD_SIZE (4 * (SIFT_MOST_PAYLOAD + 1))

struct tep_event;

/* Whether it is one word. */
bool sift_guard_name(const char *name);
/* Whether it is a string and a list of sane expressions of the fields. A NUL must come somewhere after it. */
bool sift_guard_format(const struct sift_tracepoint *tracepoint, struct sift_text print_format);
/* Whether printing divides by no zero, and reads within SIFT_GUARD_SIZE. */
bool sift_guard_payload(struct tep_event *event, struct sift_bytes payload, bool swap);
