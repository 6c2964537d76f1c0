/*
 * Functions that can fail return -1 or NULL and fill in the caller's error, so reporting never allocates.
 * The text is one line for a person: what failed, why, and the way out.
 */
#pragma once

#include "reader/base/util.h"

enum sift_code {
	SIFT_OK,
	SIFT_NO_MEMORY,
	SIFT_IO,           /* the system refused a read or a write */
	SIFT_BAD_INPUT,    /* not a recording, or too damaged to yield anything */
	SIFT_WRONG_INPUT,  /* a sound recording that cannot answer the question */
	SIFT_USAGE,        /* the question itself is malformed */
	SIFT_CLOSED,       /* nobody reads the output any more */
	SIFT_OUT_OF_ORDER, /* a reading in a single pass met a late record; the pass starts again */
};

struct sift_error {
	enum sift_code code;
	int errnum; /* for SIFT_IO, errno as it was when the error was set; or else 0 */
	char text[1024];
};

SIFT_COLD SIFT_PRINTF(3) void sift_error_set(struct sift_error *err, enum sift_code code, const char *format,
                                             ...);
/* Adds to the text, as far as there is room. */
SIFT_PRINTF(2) void sift_error_append(struct sift_error *err, const char *format, ...);

/* Both fill in @err and yield -1. They are macros so that static analysis sees the value. */
#define sift_fail(err, ...) (sift_error_set(err, __VA_ARGS__), -1)
#define sift_no_memory(err) sift_fail(err, SIFT_NO_MEMORY, "out of memory")

/* For constructors: fills in @err and yields NULL. */
#define sift_no_memory_null(err) (sift_error_set(err, SIFT_NO_MEMORY, "out of memory"), NULL)
