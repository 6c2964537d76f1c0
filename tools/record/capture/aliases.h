/*
 * A recording lists the ids of its counters before its first record, and perf takes no others later. So a
 * counter that is opened later goes by the id of the one whose place it takes, and its records are rewritten.
 */
#pragma once

#include "reader/base/map.h"
#include "tools/record/run/counters.h"

/* All zeros is none. */
struct sift_aliases {
	const struct sift_event_list *events;
	struct sift_map by_own_id;
	struct sift_arena arena;
};

/* For @late, which is one of @counters. False when out of memory. */
bool sift_aliases_add(struct sift_aliases *aliases, const struct sift_counter_set *counters,
                      const struct sift_counter_fd *late);
/* To a whole record of the kernel's. */
void sift_aliases_apply(const struct sift_aliases *aliases, uint64_t *record);
void sift_aliases_free(struct sift_aliases *aliases);
