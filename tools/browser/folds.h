/* The lines of a list of entries, each of which can unfold into its call tree, or the next level of a
 * hierarchy. */
#pragma once

#include "decode/profile/call_tree.h"
#include "decode/profile/outline.h"

struct sift_fold {
	const struct sift_site *function; /* in a tree; NULL for the row itself */
	uint64_t period;
	uint32_t row;           /* of the outline */
	uint32_t depth, indent; /* a function that has all its parent's weight goes on at the same indent */
	bool is_open, can_open; /* all that is below one that cannot is in sight */
	bool awaits_tree;
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_folds {
	const struct sift_outline *outline;
	struct sift_profile *profile;
	bool callers_first;

	SIFT_VEC(struct sift_fold) all; /* each is followed by those below it */
	SIFT_VEC(uint32_t) shown;       /* those that no fold hides */
	struct sift_call_tree tree;
};

/* These give false when out of memory. A @line counts among those shown. */

/* Starts again from the outline, with everything folded. */
bool sift_folds_reset(struct sift_folds *folds);
/* Opens or closes one level at @line; or with @all, every level below it. */
bool sift_folds_set(struct sift_folds *folds, size_t line, bool is_open, bool all);
/* The same for every line, except that no tree is grown. */
bool sift_folds_set_all(struct sift_folds *folds, bool is_open);
void sift_folds_free(struct sift_folds *folds);

static inline struct sift_fold *sift_fold_at(const struct sift_folds *folds, size_t line)
{
	return &folds->all.at[folds->shown.at[line]];
}
