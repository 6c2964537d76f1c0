/* The distribution of delays as bar charts, at most 80 columns wide. */
#pragma once

#include "export/formats/writer.h"
#include "sched/distribution.h"

/* Bars are made of blocks if there is @color, and otherwise of ASCII. Returns 0 or -1. */
int sift_chart_put(struct sift_writer *out, const struct sift_distribution *distribution, bool color,
                   struct sift_error *err);
