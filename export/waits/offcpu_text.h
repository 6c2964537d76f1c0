/* The parts of `offcpu`'s text that are no table. */
#pragma once

#include "export/formats/writer.h"
#include "offcpu/longest.h"
#include "offcpu/summary.h"
#include "offcpu/waits.h"

/* The first few of some open waits, which are sorted, each with its stack. */
void sift_hangs_put_text(struct sift_writer *w, const struct sift_longest *hangs, bool color);

/* A paragraph for a group that has a stack among its keys. */
void sift_wait_group_put_text(struct sift_writer *w, const struct sift_wait_summary *summary,
                              const struct sift_wait_group *group, bool color);
/* The source, and the waits that are reported apart. */
void sift_waits_put_footnotes(struct sift_writer *w, enum sift_source_kind source,
                              const struct sift_wait_sums *total);
