/* Time summed by its cause, and by whose it was. All zeros is empty. */
#pragma once

#include "decode/profile/hash_index.h"
#include "offcpu/why/verdict.h"

/* It has no padding. */
struct sift_blame {
	const struct sift_task *task; /* at the end of the chain */
	const struct sift_task *culprit;
	union {
		const char *detail;
		const struct sift_path *sample; /* with no cause: the row only counts samples of the task */
	};
	uint16_t cause, evidence;
	int32_t prio; /* the culprit's */
};

struct sift_tally_row {
	struct sift_blame blame;
	uint64_t ns, count;
	uint64_t longest_ns, longest_start_ns; /* of its stretches; the earliest among equals */
	int32_t cpu;                           /* -1 if unknown, or not the same throughout */
	int32_t longest_cpu;                   /* -1 if unknown */
};

struct sift_tally {
	SIFT_VEC(struct sift_tally_row) rows;
	struct sift_hash_index index; /* empty while the rows are few */
};

/* False when out of memory. */
bool sift_tally_add(struct sift_tally *tally, const struct sift_tally_row *row);
void sift_tally_clear(struct sift_tally *tally);
void sift_tally_free(struct sift_tally *tally);
