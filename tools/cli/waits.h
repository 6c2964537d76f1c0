/* --source, --states and --min. */
#pragma once

#include "offcpu/waits.h"
#include "tools/cli/args.h"

int sift_wait_options_parse(struct sift_wait_options *options, const struct sift_common_options *common,
                            struct sift_error *err);
