/* A recording's profile, and the rows of `report` and `diff`. */
#pragma once

#include "decode/pass/pass.h"
#include "decode/profile/call_tree.h"
#include "decode/profile/comparison.h"

/*
 * Its state is a struct sift_profile. Its options are a struct sift_profile_options, whose children and trees
 * apply only if there are stacks. The default is by name, binary and function, with children.
 */
extern const struct sift_analysis sift_profile_analysis;
extern const struct sift_table sift_profile_table, sift_branch_profile_table, sift_memory_profile_table,
	sift_call_tree_table, sift_diff_table;

/* Adds that analysis, and whatever @options need besides. */
void sift_pass_add_profile(struct sift_pass *pass, const struct sift_profile_options *options);
/* For the start of any analysis that fills a profile. */
int sift_profile_start(struct sift_profile *profile, struct sift_pass *pass,
                       const struct sift_profile_options *options);

/* For whichever of the first three tables suits the profile. @rank counts an event's entries from 1. */
int sift_profile_put(struct sift_sink *sink, const struct sift_profile *profile,
                     const struct sift_entry *entry, uint64_t rank, struct sift_error *err);
int sift_call_tree_put(struct sift_sink *sink, const struct sift_profile *profile,
                       const struct sift_entry *entry, uint64_t rank, const struct sift_call_tree *tree,
                       struct sift_error *err);
/* The change from the baseline to the profile @index, which was read from @file. */
int sift_diff_put(struct sift_sink *sink, const struct sift_comparison *comparison,
                  const struct sift_compared *row, size_t index, const char *file, struct sift_error *err);

/* After the end: fails if the recording has no samples, recorded or made. */
int sift_require_samples(const struct sift_pass *pass);
