/* A finished timeline in the Trace Event format, which Perfetto opens. doc/timeline.md lists its events. */
#pragma once

#include "export/formats/writer.h"
#include "offcpu/timeline/timeline.h"

/* Each line of @warnings is one. */
int sift_timeline_put_trace_events(struct sift_writer *w, const struct sift_timeline *timeline,
                                   const struct sift_header *header, struct sift_text warnings,
                                   struct sift_error *err);
