/* The header features of a new recording. Both return 0 or -1. */
#pragma once

#include "export/formats/perf_data/preface.h"
#include "tools/record/events/events.h"

/* The machine, its clock, the groups of @list, and the command line @argv. */
int sift_features_describe(struct sift_preface *preface, struct sift_event_list *list, char *const *argv,
                           struct sift_error *err);
/* The formats of the tracepoints in @list, if it has any. */
int sift_features_add_tracing_data(struct sift_preface *preface, struct sift_event_list *list,
                                   struct sift_error *err);
