/* Tells the user where a result may be incomplete. */
#pragma once

#include "decode/filter.h"
#include "sched/machine.h"
#include "tools/console.h"

void sift_warn_of_health(struct sift_console *console, const struct sift_header *header);
/* Of tracepoints that cannot be decoded. */
void sift_warn_of_formats(struct sift_console *console, const struct sift_header *header);
/* Of what the state machine found missing, after the last event. */
void sift_warn_of_switches(struct sift_console *console, const struct sift_sched *sched);
/* Of a recording whose delays lack those after a wakeup. */
void sift_warn_of_wakeups(struct sift_console *console, const struct sift_header *header);
/* Both, for an analysis of delays which found @results things to show. */
void sift_warn_of_delays(struct sift_console *console, const struct sift_sched *sched,
                         const struct sift_filter *filter, uint64_t results);
/* Of filters that let no task through, or no sample. */
void sift_warn_of_no_tasks(struct sift_console *console, const struct sift_header *header,
                           const struct sift_filter *filter);
void sift_warn_of_no_samples(struct sift_console *console, const struct sift_header *header);
/* Warns if the filter's window or its CPUs miss the whole recording. */
void sift_warn_of_window(struct sift_console *console, const struct sift_header *header,
                         const struct sift_filter *filter);
