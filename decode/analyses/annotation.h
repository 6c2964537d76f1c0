/* The samples of the functions with one name, summed by event and instruction. */
#pragma once

#include "decode/pass/pass.h"
#include "decode/profile/block_cost.h"

/* As a percentage of the period; or of the samples, if no period was recorded. */
static inline double sift_weight_percent(struct sift_weight part, struct sift_weight whole)
{
	if (whole.period)
		return 100.0 * (double)part.period / (double)whole.period;
	return whole.samples ? 100.0 * (double)part.samples / (double)whole.samples : 0;
}

struct sift_hot_spot {
	uint64_t key;
	const struct sift_location *location;
	struct sift_weight tally;
	struct sift_block_cost block; /* that ends here */
};

/* One function, as one event saw it. */
struct sift_annotated {
	const struct sift_attr *attr;
	const struct sift_symbol *symbol;
	struct sift_weight tally, of_event;
	bool has_blocks;
	SIFT_VEC(struct sift_hot_spot *) spots; /* in the end, by address */
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_annotation {
	const char *name;                /* a C++ function's may leave out the parameters */
	SIFT_VEC(struct sift_text) dsos; /* paths or file names; empty means any. Freed with the rest */

	struct sift_keyed
		functions; /* of struct sift_annotated; in the end, by event and the hottest first */
	SIFT_VEC(const struct sift_symbol *) others; /* sampled, but of another name or binary */
	const struct sift_dso *unresolved; /* the binary with the most samples that have no symbol */

	SIFT_VEC(uint8_t) verdicts;           /* by symbol */
	SIFT_VEC(uint64_t) unresolved_by_dso; /* how many samples */
	SIFT_VEC(struct sift_weight) by_event;
	struct sift_keyed spots;
};

/*
 * Add it with a struct sift_annotation, which is also its state. It fails, with the likely reason, if no such
 * function has samples or timed branches.
 */
extern const struct sift_analysis sift_annotation_analysis;

/* For filling one without a pass. The location in @more must last. False when out of memory. */
bool sift_annotation_add(struct sift_annotation *a, const struct sift_attr *attr,
                         const struct sift_symbol *symbol, struct sift_hot_spot more);
void sift_annotation_sort(struct sift_annotation *a);
void sift_annotation_free(struct sift_annotation *annotation);
