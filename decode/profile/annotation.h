/* The samples of the functions with one name, summed by event and instruction. */
#pragma once

#include "decode/symbols/hits.h"

struct sift_tally {
	uint64_t samples, period;
};

static inline void sift_tally_add(struct sift_tally *sum, struct sift_tally more)
{
	sum->samples += more.samples;
	sum->period += more.period;
}

/* As a percentage of the period; or of the samples, if no period was recorded. */
static inline double sift_tally_percent(struct sift_tally part, struct sift_tally whole)
{
	if (whole.period)
		return 100.0 * (double)part.period / (double)whole.period;
	return whole.samples ? 100.0 * (double)part.samples / (double)whole.samples : 0;
}

struct sift_hot_spot {
	const struct sift_location *location;
	struct sift_tally tally;
};

/* One function, as one event saw it. */
struct sift_annotated {
	const struct sift_attr *attr;
	const struct sift_symbol *symbol;
	struct sift_tally tally, of_event;
	SIFT_VEC(struct sift_hot_spot *) spots; /* in the end, by address */
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_annotation {
	const char *name;                /* a C++ function's may leave out the parameters */
	SIFT_VEC(struct sift_text) dsos; /* paths or file names; empty means any. Freed with the rest */

	SIFT_VEC(struct sift_annotated *) functions; /* in the end, by event and then the hottest first */
	SIFT_VEC(const struct sift_symbol *) others; /* sampled, but of another name or binary */
	const struct sift_dso *unresolved; /* the binary with the most samples that have no symbol */

	SIFT_VEC(uint8_t) verdicts;           /* by symbol */
	SIFT_VEC(uint64_t) unresolved_by_dso; /* how many samples */
	SIFT_VEC(struct sift_tally) by_event;
	struct sift_map functions_by_key, spots_by_key;
	struct sift_arena arena;
};

/* False when out of memory. */
bool sift_annotation_feed(struct sift_annotation *annotation, const struct sift_hit *hit);
/* Puts the results in order. Fails, with the likely reason, if there are none. */
int sift_annotation_finish(struct sift_annotation *annotation, const struct sift_header *header,
                           struct sift_error *err);
void sift_annotation_free(struct sift_annotation *annotation);
