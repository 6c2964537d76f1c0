/* Block requests as spans, each from its last issue to its completion. Its task is the one that queued it. */
#pragma once

#include "decode/spans/spans.h"

enum sift_block_label {
	SIFT_BLOCK_OP,
	SIFT_BLOCK_DEVICE,
	SIFT_BLOCK_ERROR,
};

enum sift_block_figure {
	SIFT_BLOCK_BYTES,
	SIFT_BLOCK_SECTOR,
	SIFT_BLOCK_QUEUE_NS,
	SIFT_BLOCK_DEPTH,
	SIFT_BLOCK_REQUEUES,
	SIFT_BLOCK_ERRORS,
};

extern const struct sift_span_family sift_block_family;
extern const struct sift_table sift_block_tables[SIFT_SPAN_TABLES];
extern const struct sift_analysis sift_block_analysis;
