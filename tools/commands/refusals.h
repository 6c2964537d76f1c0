/* The options of perf's commands that ours of the same names lack, each with the way to do it here. */
#pragma once

#include "tools/cli/command.h"

extern const struct sift_refusal sift_refusals[];
