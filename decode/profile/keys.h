/* The keys that a profile can be sorted by. */
#pragma once

#include "decode/profile/label.h"

#define SIFT_KEYS 28

/* A label's cell in a column of text: `before`, and then at most one of the others. */
struct sift_key_text {
	char before[40];
	const char *name; /* from the recording */
	const struct sift_site_label *function;
};

struct sift_key {
	const char *name, *alias, *branch_alias; /* the last two may be NULL */
	const char *heading, *branch_heading;    /* likewise the last */
	struct sift_grouping reads;
	struct sift_key_text (*label)(const struct sift_label *label);
	bool needs_branches;
};

extern const struct sift_key sift_keys[SIFT_KEYS];
