/* The --sort option of `report` and `diff`. */
#pragma once

#include "export/profile/keys.h"
#include "tools/cli/args.h"

/* Fills in the keys of @columns, from --sort or else from @otherwise. Returns them as bits, or -1. */
int sift_sort_keys_parse(struct sift_key_columns *columns, const struct sift_values *values,
                         const char *otherwise, struct sift_error *err);
