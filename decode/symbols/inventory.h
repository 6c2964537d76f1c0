/* Which binaries an analysis of a recording can come to need. It follows mappings as the analyses do. */
#pragma once

#include "decode/symbols/state.h"
#include "reader/recording.h"

struct sift_need {
	bool is_needed;
	int32_t pid; /* of a process that mapped it; 0 for the kernel's */
};

struct sift_inventory {
	struct sift_resolver resolver; /* for its spaces and its finder; it locates nothing */
	struct sift_tasks tasks;
	SIFT_VEC(struct sift_need) needs; /* by the index of the binary */
	SIFT_VEC(uint64_t)
	space_versions; /* by that of a space: when all of it was last needed */
};

/* Reads the recording to its end. NULL on failure. */
struct sift_inventory *sift_inventory_take(struct sift_recording *recording,
                                           const struct sift_symbol_options *options, struct sift_error *err);
/* NULL is fine. */
void sift_inventory_free(struct sift_inventory *inventory);
