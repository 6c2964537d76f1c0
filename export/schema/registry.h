/* Every analysis whose tables users can ask for by name. */
#pragma once

#include "decode/pass/analysis.h"

/* Ends with NULL. */
extern const struct sift_analysis *const sift_analyses[];

/* NULL if none of them has a table of that name. */
const struct sift_table *sift_registered_table(const char *name);
