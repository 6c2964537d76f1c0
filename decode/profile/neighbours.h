/* The direct callers and callees of a function. */
#pragma once

#include "decode/profile/forest.h"

struct sift_neighbour {
	const struct sift_site *function;
	struct sift_weight weight;
};

typedef SIFT_VEC(struct sift_neighbour) sift_neighbour_list;

/*
 * Each stack counts once on either side. Where the function is recursive, that is for the caller of its
 * outermost frame, and the callee of its innermost. All zeros is ready.
 */
struct sift_neighbours {
	struct sift_weight total, self;
	sift_neighbour_list callers, callees; /* largest first */
};

/* In the only tree of @forest. False when out of memory. */
bool sift_neighbours_find(struct sift_neighbours *neighbours, struct sift_sites *sites,
                          const struct sift_forest *forest, const struct sift_site *function);
void sift_neighbours_free(struct sift_neighbours *neighbours);
