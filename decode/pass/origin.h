/*
 * A recording together with all that says how to read it. Any number of passes can read it, in turn or at
 * once, even if it came through a pipe.
 */
#pragma once

#include "decode/pt/itrace.h"
#include "decode/symbols/resolver.h"
#include "decode/tasks/periods.h"
#include "reader/recording.h"

#define SIFT_DEFAULT_MAX_DEPTH 127

/* Set the members before the first blank line, and leave the rest zero. What they point to must outlive it.
 */
struct sift_origin {
	struct sift_open_options open;
	struct sift_filter filter;   /* a copy, which gets this recording's times */
	struct sift_periods periods; /* likewise */
	struct sift_symbol_options symbols;
	uint32_t max_depth;  /* of stacks */
	bool inlines;        /* they show inlined functions */
	bool decodes_trace;  /* an Intel PT trace makes samples, */
	bool demands_itrace; /* and the user asked for that in so many words */
	struct sift_itrace itrace;
	unsigned jobs;
	bool is_merged; /* its results will be added to those of others, so analyses keep their histograms */
	/* Takes a line of a warning, with the context of the watcher in `open`. May be NULL. */
	void (*warn)(void *context, const char *line, bool is_first);

	struct sift_recording *recording; /* the first that was opened; it stays open, for its header */
	struct sift_recording *whole;     /* a later one that was read to its end, if the first was not */
	bool is_taken;                    /* a pass has had the first */
	bool is_disordered;               /* a reading in a single pass has failed */
	bool has_advised, has_blamed_filter, is_repeating;
	int copy_fd; /* of a stream; else 0 */
	struct sift_intern warnings;
};

/* Opens `recording`, for a caller that needs the header before any pass. Returns 0 or -1. */
int sift_origin_open(struct sift_origin *origin, struct sift_error *err);
void sift_origin_close(struct sift_origin *origin);

/* The reading whose health says most about the recording; NULL if it was never opened. */
static inline struct sift_recording *sift_origin_best_reading(const struct sift_origin *origin)
{
	return origin->whole ? origin->whole : origin->recording;
}

/* Gives a warning's first line, or one more of the last. However many passes come upon it, it is said once.
 */
SIFT_PRINTF(3) void sift_origin_say(struct sift_origin *origin, bool is_first, const char *format, ...);
#define sift_origin_warn(origin, ...) sift_origin_say(origin, true, __VA_ARGS__)
#define sift_origin_warn_more(origin, ...) sift_origin_say(origin, false, __VA_ARGS__)

/* The rest is for the pass. */

/* The recording at its start; NULL on failure. @single_pass is as in struct sift_open_options. */
struct sift_recording *sift_origin_take(struct sift_origin *origin, bool single_pass, struct sift_error *err);
void sift_origin_give_back(struct sift_origin *origin, struct sift_recording *recording);
/* In place of that, once a reading in a single pass has failed. None is tried again. */
void sift_origin_discard(struct sift_origin *origin, struct sift_recording *recording);
