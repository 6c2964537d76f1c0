/* Waits for locks as spans: the kernel's own locks, and those of user space, which are futexes. */
#pragma once

#include "decode/spans/spans.h"

enum sift_lock_label {
	SIFT_LOCK_KIND,
	SIFT_LOCK_MODE,
	SIFT_LOCK_PURPOSE,
	SIFT_LOCK_CALLER,
	SIFT_LOCK_RELEASER,
};

enum sift_lock_figure {
	SIFT_LOCK_ADDRESS,
	SIFT_LOCK_RELEASER_TID,
	SIFT_LOCK_ERRORS,
};

extern const struct sift_span_family sift_lock_family;
extern const struct sift_table sift_lock_tables[SIFT_SPAN_TABLES];
extern const struct sift_analysis sift_locks_analysis;
