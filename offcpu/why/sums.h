/* All the harm in a recording, summed by who suffered it, from what, and because of whom. */
#pragma once

#include "decode/pass/pool.h"
#include "offcpu/why/harm.h"
#include "reader/base/keyed.h"

/* Culprits are grouped as the sufferers are. */
enum sift_harm_key {
	SIFT_HARM_BY_CAUSE,
	SIFT_HARM_BY_TASK,
	SIFT_HARM_BY_PROCESS,
	SIFT_HARM_BY_CGROUP,
};

extern const struct sift_table sift_harm_table;

/* All zeros is empty. */
struct sift_harm_sums {
	enum sift_harm_key by;
	uint64_t total_ns;
	struct sift_keyed rows;
};

/* Fills the empty @result. @meter has been started. Returns 0 or -1. */
int sift_harm_sum(struct sift_harm_sums *result, struct sift_harm_meter *meter, enum sift_harm_key by);
/* Adds @part to @all. Tasks must be kept apart by recording. */
void sift_harm_merge(struct sift_harm_sums *all, const struct sift_harm_sums *part, struct sift_pool *pool);
/* Puts the first @most rows of that table, largest first. Returns 0 or -1. */
int sift_harm_put_sums(struct sift_harm_sums *sums, size_t most, struct sift_sink *sink,
                       struct sift_error *err);
void sift_harm_sums_free(void *sums);
