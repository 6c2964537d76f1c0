/*
 * Builds nested lists and objects of values. Running out of memory sticks, so a caller adds freely and checks
 * `failed` at the end. All zeros is ready for use.
 */
#pragma once

#include "reader/base/arena.h"
#include "reader/base/value.h"
#include "reader/base/vec.h"

struct sift_tree {
	SIFT_VEC(struct sift_member) open; /* the members of the lists and objects being built */
	struct sift_arena arena;
	bool failed;
};

/* Starts a list or an object. Hand the result to the call that ends it. */
static inline size_t sift_tree_begin(const struct sift_tree *tree)
{
	return tree->open.len;
}

/* @name must outlive the tree, and is ignored in a list. */
void sift_tree_add(struct sift_tree *tree, const char *name, struct sift_value value);
struct sift_value sift_tree_list(struct sift_tree *tree, size_t begin);
struct sift_value sift_tree_object(struct sift_tree *tree, size_t begin);

/* A copy of @text that lives as long as the tree's values; "" after a failure. */
const char *sift_tree_keep(struct sift_tree *tree, struct sift_text text);

/* Ends the life of the values built so far. */
void sift_tree_reset(struct sift_tree *tree);
void sift_tree_free(struct sift_tree *tree);
