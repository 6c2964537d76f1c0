/* Tells the user where a result may be incomplete. */
#pragma once

#include "decode/tasks/filter.h"
#include "tools/console.h"

/*
 * Of its losses and damage. Unless @filter is NULL, also of tracepoints that cannot be decoded, and of a
 * window or CPUs that miss the whole recording.
 */
void sift_warn_of_recording(struct sift_console *console, const struct sift_header *header,
                            const struct sift_filter *filter);
