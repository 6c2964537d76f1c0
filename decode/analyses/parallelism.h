/* How many of the recorded tasks are on a CPU at once, by their context-switch records. */
#pragma once

#include "decode/pass/pass.h"

struct sift_parallelism {
	int32_t running;          /* when a sample is taken, that includes its task */
	SIFT_VEC(bool) is_on_cpu; /* by task */
};

/* Its state is a struct sift_parallelism. Add it before those that read that. */
extern const struct sift_analysis sift_parallelism_analysis;
