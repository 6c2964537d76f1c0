/*
 * An index of a stored table, for one search. Rows go into buckets by a hash of the columns that must be
 * equal, and within each in the order of the first range's column. It may find too many, since SQLite checks
 * each.
 */
#pragma once

#include "export/sql/store.h"

/* The tag is more of the hash, which spares a look at most rows that only share the bucket. */
struct sift_lookup_entry {
	uint32_t row, tag;
};

struct sift_lookup {
	const struct sift_stored *stored;
	struct sift_search search;
	size_t equalities;
	int ranged; /* the column of that range, if it has integers; or else the key, as in an export; or -1
	             */
	uint32_t mask;
	uint32_t *ends;                    /* of each bucket */
	struct sift_lookup_entry *entries; /* NULL if no term is of use */
};

/* Places in the order of a lookup. */
struct sift_found {
	const struct sift_lookup_entry *entries; /* NULL if places are rows */
	uint32_t first, end, tag;
};

/* False when out of memory. Free it in any case. */
bool sift_lookup_build(struct sift_lookup *lookup, const struct sift_stored *stored,
                       const struct sift_search *search);
/* @values has one for each term. */
struct sift_found sift_lookup_find(const struct sift_lookup *lookup, sqlite3_value **values);
void sift_lookup_free(struct sift_lookup *lookup);

/* Takes the first row, or if @backwards the last. False if there is none. */
static inline bool sift_found_take(struct sift_found *found, bool backwards, uint32_t *row)
{
	while (found->first < found->end) {
		uint32_t place = backwards ? --found->end : found->first++;

		*row = found->entries ? found->entries[place].row : place;
		if (!found->entries || found->entries[place].tag == found->tag)
			return true;
	}
	return false;
}
