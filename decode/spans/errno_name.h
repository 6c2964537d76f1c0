#pragma once

#include "decode/spans/spans.h"

/* The kernel's own codes for a call that a signal interrupted, which no program sees. */
#define SIFT_ERESTARTSYS 512
#define SIFT_ERESTART_RESTARTBLOCK 516

/* "ENOENT", as a label of @spans. NULL when out of memory. */
const char *sift_errno_name(struct sift_spans *spans, uint64_t number);
