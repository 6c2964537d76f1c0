/* A recording's header and health in one row: what `info` shows, and what the `metadata` table lists. */
#pragma once

#include "decode/pass/table.h"
#include "decode/pt/stream.h"

extern const struct sift_table sift_summary_table;
/* By enum sift_gap_kind, as `trace_errors` has them. */
extern const struct sift_fault_words sift_gap_words[];

/* The row as an object. Only after the last event is it final. Check tree->failed. */
struct sift_value sift_summary_describe(const struct sift_recording *recording, struct sift_tree *tree);
int sift_summary_put(struct sift_sink *sink, struct sift_value summary, struct sift_error *err);
