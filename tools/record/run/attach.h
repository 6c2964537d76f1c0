/* Opens a run's counters so that each thread of a running process has every one of them, and has it once. */
#pragma once

#include "tools/record/run/run.h"

/* Returns 0, or -1 with the session's error set. */
int sift_attach(struct sift_run *run);
