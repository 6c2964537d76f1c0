/* Bytes that are all written first, and then read in place. Beyond a megabyte they wait in a temporary file.
 */
#pragma once

#include "reader/base/error.h"
#include "reader/base/vec.h"

/* All zeros is empty. */
struct sift_spool {
	const uint8_t *at; /* once it is sealed; aligned for any type */
	uint64_t len;

	SIFT_VEC(uint8_t) buffer;
	int fd; /* 0 until there is a file */
};

/* These return 0 or -1. */
int sift_spool_add(struct sift_spool *spool, const void *bytes, size_t len, struct sift_error *err);
/* In place of that, for bytes that come in any order. They go straight to a file. */
int sift_spool_put_at(struct sift_spool *spool, uint64_t offset, const void *bytes, size_t len,
                      struct sift_error *err);
int sift_spool_seal(struct sift_spool *spool, struct sift_error *err);

/* Gives back the pages of a file that have been read. They come again when they are needed. */
void sift_spool_release(const struct sift_spool *spool);
void sift_spool_free(struct sift_spool *spool);
