/* The text form of `stat`: each count, with a ratio that helps to judge it. */
#pragma once

#include "export/formats/writer.h"
#include "tools/record/stat/counts.h"

void sift_put_count_summary(struct sift_writer *w, const struct sift_counts *counts,
                            const struct sift_count_times *times);
