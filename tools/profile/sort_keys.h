/* The sort keys of `report` and `diff`, as users name them. */
#pragma once

#include "export/profile/figures.h"
#include "export/profile/keys.h"
#include "tools/cli/args.h"

/* What --sort and --fields have named so far. Set the first three. */
struct sift_sort_keys {
	struct sift_key_columns *columns; /* gets the keys */
	bool of_memory;
	bool of_report; /* or else there are no figures, and no key that only one recording can give */
	unsigned figures;
	bool names_latency;
};

/* Adds the items of a comma-separated @list, which was given to @option. Returns 0 or -1. */
int sift_sort_keys_add(struct sift_sort_keys *keys, const char *option, struct sift_text list,
                       struct sift_error *err);
/* What the keys of @columns tell apart. */
struct sift_grouping sift_sort_keys_grouping(const struct sift_key_columns *columns);
