/* The --sort option of `report` and `diff`. */
#pragma once

#include "export/profile/keys.h"
#include "tools/cli/args.h"

/* Fills in the keys of @columns, and adds them to @by, from --sort or else from @otherwise. Returns 0 or -1.
 */
int sift_sort_keys_parse(struct sift_key_columns *columns, struct sift_grouping *by,
                         const struct sift_values *values, const char *otherwise, struct sift_error *err);
