/* The text about delays that is no table: the charts of `sched hist`, and what the figures leave out. */
#pragma once

#include "export/formats/writer.h"
#include "sched/distribution.h"

/* @verdicts counts the switch-ins of each enum sift_verdict. */
void sift_put_unmeasured(struct sift_writer *w, const uint64_t *verdicts);
/* The records that were lost, late or missing; or that there were none. */
void sift_put_losses(struct sift_writer *w, const struct sift_health *health, uint64_t mismatches);
/* One group's title, chart and footnotes. */
void sift_chart_put(struct sift_writer *w, const struct sift_delay_counts *counts, enum sift_split split,
                    bool color);
