/* The entries of one event as rows to show: in a list or a hierarchy, alone or beside those of its group. */
#pragma once

#include "decode/profile/keys.h"

struct sift_outline_row {
	const struct sift_entry *entry;    /* above the last level of a hierarchy, the sum of those below */
	const struct sift_entry **members; /* of a group: the entry of each event, or NULL. Else NULL */
	uint32_t depth;                    /* in a hierarchy, which of the keys it is a value of */
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_outline {
	const struct sift_profile *profile;
	const struct sift_key *const *levels; /* of a hierarchy, which a group cannot be */
	size_t level_count;                   /* 0 for a list */
	bool joins_groups;                    /* a recording that has none is then one group */
	size_t sorting_member;
	double percent_limit;

	SIFT_VEC(const struct sift_attr *) events; /* the one, or those of its group that have samples */
	SIFT_VEC(struct sift_outline_row) rows;    /* largest first, each followed by those below it */
	struct sift_arena arena;
};

/* Whether an outline begins with the event of that index: it has samples, and is the first such of its group.
 */
bool sift_outline_begins_at(const struct sift_outline *outline, size_t event);
/* Replaces the rows with those that begin with @event. They last until the profile is regrouped. */
int sift_outline_make(struct sift_outline *outline, size_t event, struct sift_error *err);
void sift_outline_free(struct sift_outline *outline);
