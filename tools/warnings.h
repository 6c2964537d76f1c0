/* Tells the user where a result may be incomplete. */
#pragma once

#include "decode/tasks/filter.h"
#include "tools/console.h"

void sift_warn_of_health(struct sift_console *console, const struct sift_header *header);
/* Of tracepoints that cannot be decoded, and of a window or CPUs that miss the whole recording. */
void sift_warn_of_missing_data(struct sift_console *console, const struct sift_header *header,
                               const struct sift_filter *filter);
