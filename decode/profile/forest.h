/*
 * Weighted trees of calls, made of paths of sites from the stack store. Work on a tree takes a step for each
 * distinct frame, however many stacks share it.
 */
#pragma once

#include "decode/profile/paths.h"

/* Links are indexes of nodes, and 0 where there is none. A caller comes before its callees. */
struct sift_call_node {
	struct sift_weight total; /* with its callees, once the tree is ended */
	uint32_t site;            /* its index; a root has none */
	uint32_t caller, first_callee, next_sibling;
};

/* Set the store, and leave the rest zero. */
struct sift_forest {
	const struct sift_paths *paths;

	SIFT_VEC(struct sift_call_node) nodes;
	uint32_t root;              /* of the last tree; its callees are the outermost frames */
	SIFT_VEC(uint32_t) by_path; /* the nodes of the tree being made */
	SIFT_VEC(uint32_t) planted; /* the paths that have one */
};

/* Starts a tree, after those so far or else in their place. False when out of memory. */
bool sift_forest_begin(struct sift_forest *forest, bool keeps_others);
/* Adds @weight at the end of the path with that id, or with 0 to the root. Returns the node; 0 on failure. */
uint32_t sift_forest_add(struct sift_forest *forest, uint32_t path, struct sift_weight weight);
void sift_forest_end(struct sift_forest *forest);
void sift_forest_free(struct sift_forest *forest);

static inline const struct sift_site *sift_forest_site(const struct sift_forest *forest, uint32_t node)
{
	return forest->paths->sites.all.at[forest->nodes.at[node].site];
}

static inline bool sift_forest_is_root(const struct sift_forest *forest, uint32_t node)
{
	return !forest->nodes.at[node].caller;
}
