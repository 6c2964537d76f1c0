/* Which events a recording has, and what the kernel is to write for each. Both return 0 or -1. */
#pragma once

#include "tools/record/capture/settings.h"
#include "tools/record/run/run.h"

/* Those of the sets and -e, or else the default one. A set may turn on further settings. */
int sift_sampling_choose(struct sift_run *run, struct sift_record_settings *settings);
/*
 * Completes their attrs. One of them gets to report tasks and mappings: the first that is sideband and keeps
 * to the target; or the very first, if that would miss nothing; or else a dummy, which is added.
 */
int sift_sampling_configure(struct sift_run *run, const struct sift_record_settings *settings);
