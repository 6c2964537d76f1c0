/* The filter options. Their syntax is checked here, and their times are resolved once a recording is open. */
#pragma once

#include "decode/tasks/filter.h"
#include "tools/cli/args.h"
#include "tools/cli/times.h"

int sift_filters_parse(struct sift_filter *filter, const struct sift_args *args, struct sift_error *err);
