/* Every field of every record, by name, for showing. Analyses use the typed fields in event.h instead. */
#pragma once

#include "reader/record/event.h"

/* Such as "MMAP2"; NULL for a type that we do not know. */
const char *sift_record_name(uint32_t type);

/*
 * The record's fields as an object, apart from the time, CPU, pid, tid and event that all records share.
 * It borrows from @event and @tree. Check tree->failed.
 */
struct sift_value sift_event_describe(const struct sift_event *event, struct sift_tree *tree);

/* A sample's tracepoint fields as an object, without the common ones; null if they cannot be decoded. */
struct sift_value sift_event_trace_fields(const struct sift_event *event, struct sift_tree *tree);

/* These add to the object being built. */
void sift_sample_describe(const struct sift_event *event, struct sift_tree *tree);
void sift_counters_describe(const struct sift_counters *counters, uint64_t read_format,
                            struct sift_tree *tree);
