/* The callers or callees of an entry, less branches that weigh too little. */
#pragma once

#include "decode/profile/profile.h"

struct sift_tree_node {
	const struct sift_site *function;
	struct sift_weight weight;
	uint32_t depth; /* from 0 */
	bool is_last;   /* among its siblings */
};

/* All zeros is ready. */
struct sift_call_tree {
	/* If it is set, this share of the tree is the least that a node may weigh, whatever the profile says.
	 */
	double least_share;
	/* Each is followed by its descendants. Siblings are largest first. */
	SIFT_VEC(struct sift_tree_node) nodes;

	SIFT_VEC(struct sift_tree_twig) twigs;
	SIFT_VEC(struct sift_tree_fork) forks;
	SIFT_VEC(uint32_t) fork_by_site;
	struct sift_forest own_stacks;
};

/*
 * With @callers_first, a node's children are its callees. That tree starts at the entry if the profile has
 * children, and otherwise at the outermost frames. The other kind always starts at the entry. A truncated
 * stack has a mark beyond its outermost frame. False when out of memory.
 */
bool sift_call_tree_grow(struct sift_call_tree *tree, struct sift_profile *profile,
                         const struct sift_entry *entry, bool callers_first);
/*
 * The callees in the only tree of @forest, as a flame graph has them: code without symbols goes by its
 * binary. The first @count levels have only the functions in @trunk, and `least_share` is of the last of
 * those.
 */
bool sift_call_tree_of_forest(struct sift_call_tree *tree, struct sift_profile *profile,
                              const struct sift_forest *forest, const struct sift_site *const *trunk,
                              size_t count);
void sift_call_tree_free(struct sift_call_tree *tree);
