/* A bar chart of durations, in the buckets of reader/base/histogram.h. */
#pragma once

#include "export/formats/writer.h"

/* @heading is that of the counts. Failures stick in @out. */
void sift_put_bars(struct sift_writer *out, const uint64_t *buckets, const char *heading, bool color);
