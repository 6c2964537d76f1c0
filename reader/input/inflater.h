/* The compressed records of one file form one zstd stream. This turns it back into bytes. All zeros is ready.
 */
#pragma once

#include <zstd.h>

#include "reader/base/error.h"
#include "reader/input/window.h"
#include "reader/record/frame.h"

struct sift_inflater {
	ZSTD_DStream *zstd;
	ZSTD_inBuffer in;
	bool busy; /* the last record may yield more */
	uint64_t taken, given;
	struct sift_window out;
};

/* Starts on a compressed record, whose bytes must stay in place for as long as the inflater is busy. */
void sift_inflater_feed(struct sift_inflater *inflater, const struct sift_frame *record, bool swap);

/* Adds some bytes to `out`. Returns 0 or -1. If the data is damaged, *@damage is set to the reason. */
int sift_inflater_step(struct sift_inflater *inflater, const char **damage, struct sift_error *err);

/* Leaves it ready for another stream. */
void sift_inflater_free(struct sift_inflater *inflater);
