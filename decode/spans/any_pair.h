/* Spans between any two events, such as a probe and its return. */
#pragma once

#include "decode/spans/spans.h"

/* The family's own options. */
struct sift_any_pair {
	const char *begin, *end; /* the events' names */
	/* Their fields that tell which belong together. With none, spans are of one task, and may nest. */
	const char *begin_key, *end_key;
};

extern const struct sift_span_family sift_any_pair_family;
extern const struct sift_table sift_any_pair_tables[SIFT_SPAN_TABLES];
