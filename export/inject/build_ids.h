/* The build ids that a recording lacks, from the files that are at hand. All zeros is empty. */
#pragma once

#include "decode/symbols/inventory.h"
#include "export/formats/perf_data/packer.h"

struct sift_new_ids {
	struct sift_packer records; /* as the feature has them */
	size_t added, missing;
	char first_missing[256];
};

/* For the binaries that @inventory needs; or for @all that hold code. */
int sift_new_ids_find(struct sift_new_ids *ids, struct sift_inventory *inventory, bool all,
                      struct sift_error *err);
