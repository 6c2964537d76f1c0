/* Finds the files of the binaries that a recording needs, where an analysis on this machine would. */
#pragma once

#include "decode/symbols/containers.h"
#include "decode/symbols/inventory.h"
#include "tools/record/archive/bundle.h"
#include "tools/record/capture/held.h"

/* Starts with the first four members set. It comes to own the inventory. */
struct sift_gathering {
	struct sift_inventory *inventory;
	struct sift_containers *containers;
	const struct sift_held *held; /* may be NULL */
	bool only_kernel;

	struct sift_bundle bundle;
	SIFT_VEC(const struct sift_binary *) missing;
	SIFT_VEC(struct sift_contents) copies; /* of JIT files, and of the members of earlier archives */
	bool is_same_host;
	bool leaves_behind; /* an earlier archive has something that could not be carried over */
};

/* It also takes all that the recording's earlier archives have. False when out of memory. */
bool sift_gather(struct sift_gathering *gathering);
void sift_gathering_free(struct sift_gathering *gathering);
