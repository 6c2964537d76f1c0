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

/* The purpose of a wait for a lock, as against one for a condition. */
extern const char sift_purpose_lock[];

/* The purpose of a futex that is waited for within a library's @function; "" if its name does not tell. */
const char *sift_futex_purpose(const char *function);
bool sift_location_in_libc(const struct sift_location *location);

extern const struct sift_span_family sift_lock_family;
extern const struct sift_table sift_lock_tables[SIFT_SPAN_TABLES];
extern const struct sift_analysis sift_locks_analysis;
