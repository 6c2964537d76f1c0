/* All the harm in a recording, summed by who suffered it, from what, and because of whom. */
#pragma once

#include "offcpu/why/harm.h"

/* Culprits are grouped as the sufferers are. */
enum sift_harm_key {
	SIFT_HARM_BY_CAUSE,
	SIFT_HARM_BY_TASK,
	SIFT_HARM_BY_PROCESS,
	SIFT_HARM_BY_CGROUP,
};

extern const struct sift_table sift_harm_table;

/* Puts the first @most rows of that table, largest first. @meter has been started. Returns 0 or -1. */
int sift_harm_put_sums(struct sift_harm_meter *meter, enum sift_harm_key by, size_t most,
                       struct sift_sink *sink);
