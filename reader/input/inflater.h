/* A file's compressed records form one zstd stream. This turns it back into records, within limits. All zeros
 * is ready. */
#pragma once

#include "reader/input/unzstd.h"
#include "reader/input/window.h"

struct sift_inflater {
	struct sift_unzstd unzstd;
	bool busy; /* the last record may yield more */
	uint64_t taken, given;
	uint64_t weight; /* of the records that came out, by the work that they make */
	struct sift_window out;
};

/* Starts on a compressed record, whose bytes must stay in place for as long as the inflater is busy. */
void sift_inflater_feed(struct sift_inflater *inflater, const struct sift_frame *record, bool swap);

/* Adds some bytes to `out`. Returns 0 or -1. If the data is damaged, *@damage is set to the reason. */
int sift_inflater_step(struct sift_inflater *inflater, const char **damage, struct sift_error *err);
/* Takes @len bytes of whole records from `out`. */
void sift_inflater_take(struct sift_inflater *inflater, size_t len, const struct sift_header *header);
/* The limit on expansion that has been passed, in times the compressed size; or 0. */
unsigned sift_inflater_excess(const struct sift_inflater *inflater);

/* Leaves it ready for another stream. */
void sift_inflater_free(struct sift_inflater *inflater);
