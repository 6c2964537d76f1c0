/*
 * Undoes the zstd stream of a file's compressed records, step by step. In a mapped file a second thread can
 * find those records by itself, and take the same steps ahead of time. All zeros is ready.
 */
#pragma once

#include <zstd.h>

#include "reader/base/error.h"
#include "reader/record/event.h"

#define SIFT_UNZSTD_STEP (128 * SIFT_KIB)

struct sift_unzstd {
	ZSTD_DStream *zstd;
	ZSTD_inBuffer in;
	struct sift_unzstd_ahead *ahead; /* NULL unless a thread has the two above */
};

struct sift_unzstd_step {
	size_t len;
	bool has_more;      /* the record may yield more */
	const char *damage; /* the reason; or NULL */
};

/* Starts on a compressed record, whose bytes must stay while it has more. Returns how many of them are
 * zstd's. */
size_t sift_unzstd_feed(struct sift_unzstd *unzstd, const struct sift_frame *record, bool swap);
/* Puts up to SIFT_UNZSTD_STEP bytes in @room. False when out of memory. */
bool sift_unzstd_step(struct sift_unzstd *unzstd, uint8_t *room, struct sift_unzstd_step *step);

/*
 * Before the first step: has a thread go through @records, if they are worth it. Each compressed one among
 * them must then be fed in turn. False when out of memory.
 */
bool sift_unzstd_run_ahead(struct sift_unzstd *unzstd, struct sift_bytes records, bool swap);

void sift_unzstd_free(struct sift_unzstd *unzstd);
