/* What compile.c makes, and format.c runs. */
#pragma once

#include "export/script/trace/format.h"
#include "export/script/trace/library.h"

enum sift_step_op {
	SIFT_STEP_NOTHING,
	SIFT_STEP_SIGNED,
	SIFT_STEP_UNSIGNED,
	SIFT_STEP_HEX,
	SIFT_STEP_COMM, /* an array of SIFT_COMM_SIZE */
	SIFT_STEP_TEXT,
	SIFT_STEP_REMEMBERED, /* the library's answer, which depends on `field` alone */
	SIFT_STEP_LIBRARY,
};

/* Some literal text, and then a conversion. */
struct sift_step {
	char literal[SIFT_CHUNK];
	uint8_t literal_len;
	uint8_t width;
	uint8_t spare_bits; /* of 64, that the conversion's type lacks */
	char pad;
	enum sift_step_op op;
	uint64_t mask;        /* what the casts leave */
	uint64_t quick_below; /* numbers below this are just their decimal digits, and perhaps zeros */
	struct sift_field field;
	struct sift_library_format *library;
};

struct sift_trace_format {
	const struct sift_tracepoint *tracepoint;
	bool swap;
	bool unparsed; /* then it has no steps */
	SIFT_VEC(struct sift_step) steps;
	struct sift_library library;
	struct sift_tree tree;
};
