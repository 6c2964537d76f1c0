/* The tracepoints that tracefs lists. */
#pragma once

#include "tools/record/events/events.h"

struct sift_tracepoint_id {
	const char *system, *name; /* in the list's arena */
	uint64_t id;
};

/* All zeros is empty. Free it with sift_vec_free(). */
typedef SIFT_VEC(struct sift_tracepoint_id) sift_tracepoint_ids;

/* Appends those that match two shell patterns, in the order of their names. To find none is no failure. */
int sift_tracepoints_find(struct sift_event_list *list, const char *system, const char *name,
                          sift_tracepoint_ids *found, struct sift_error *err);
/* Says that there is no such tracepoint, and what there is instead. Returns -1. */
int sift_tracepoints_explain(struct sift_event_list *list, const char *system, const char *name,
                             struct sift_error *err);
