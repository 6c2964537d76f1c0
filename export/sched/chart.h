/* `sched hist` as text. */
#pragma once

#include "export/formats/writer.h"
#include "sched/distribution.h"

/* One group's title, chart and footnotes. */
void sift_chart_put(struct sift_writer *w, const struct sift_delay_counts *counts, enum sift_split split,
                    bool color);
