/*
 * A span is a begin event paired with its end event. Each family of them, such as system calls, gives its own
 * meaning to the labels and figures, which are its tables' own columns.
 */
#pragma once

#include "decode/pass/pass.h"

#define SIFT_SPAN_LABELS 5
#define SIFT_SPAN_FIGURES 8

/* Only a measured span has a length, and is in any sum. */
enum sift_span_doubt {
	SIFT_SPAN_MEASURED,
	SIFT_SPAN_NO_START,  /* then start_ns is when it was first seen */
	SIFT_SPAN_UNDER_WAY, /* at the end of the trace, which is in end_ns */
	SIFT_SPAN_NO_END,    /* it never had one, or that is not in the trace */
	SIFT_SPAN_IN_GAP,
	SIFT_SPAN_AMBIGUOUS, /* it overlaps another that no field tells it from */
	SIFT_SPAN_DOUBTS,
};

struct sift_span {
	const char *name; /* NULL if unknown. Equal names are equal pointers, as are equal labels. */
	uint64_t scope;   /* tells apart things of one name, as an address in two processes */
	const char *labels[SIFT_SPAN_LABELS];
	const struct sift_task *task; /* NULL if unknown; the idle task has tid 0 */
	const struct sift_path *path; /* where it began; NULL if unknown or not wanted */
	uint64_t start_ns, end_ns;
	int32_t cpu; /* where it began; -1 if unknown */
	enum sift_span_doubt doubt : 8;
	bool is_idle;  /* its length harms nobody, so it ranks below all others */
	uint8_t known; /* a bit for each figure */
	uint64_t figures[SIFT_SPAN_FIGURES];
};

static inline uint64_t sift_span_length(const struct sift_span *span)
{
	return span->end_ns - span->start_ns;
}

static inline void sift_span_set(struct sift_span *span, unsigned figure, uint64_t value)
{
	span->figures[figure] = value;
	span->known |= 1U << figure;
}

static inline bool sift_span_knows(const struct sift_span *span, unsigned figure)
{
	return span->known >> figure & 1;
}
