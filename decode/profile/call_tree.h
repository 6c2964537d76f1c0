/* The callers or callees of a profile's entry, less branches that weigh too little. All zeros is ready. */
#pragma once

#include "decode/profile/profile.h"

struct sift_tree_node {
	const struct sift_site *function;
	struct sift_weight weight;
	uint32_t depth; /* from 0 */
	bool is_last;   /* among its siblings */
};

struct sift_call_tree {
	/* Each is followed by its descendants. Siblings are largest first. */
	SIFT_VEC(struct sift_tree_node) nodes;

	SIFT_VEC(struct sift_tree_stack) stacks;
	SIFT_VEC(uint32_t) frames; /* the indexes of the stacks' sites */
};

/*
 * With @callers_first, a node's children are its callees. That tree starts at the entry if the profile has
 * children, and otherwise at the outermost frames. The other kind always starts at the entry. A truncated
 * stack has a mark beyond its outermost frame. False when out of memory.
 */
bool sift_call_tree_grow(struct sift_call_tree *tree, struct sift_profile *profile,
                         const struct sift_entry *entry, bool callers_first);
void sift_call_tree_free(struct sift_call_tree *tree);
