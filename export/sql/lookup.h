/*
 * An index of a stored table, for one search. It may find too many rows.
 *
 * A table that is in a file is first clustered, if it can be. That is index enough if one more column at most
 * is searched, and the clusters are in its order, as those of a task are in time. Otherwise rows go into
 * buckets by a hash of the columns that must be equal, and within each in the order of the first range's
 * column.
 */
#pragma once

#include "export/sql/clusters.h"

/* The tag is more of the hash, which spares a look at most rows that only share the bucket. */
struct sift_lookup_entry {
	uint32_t row, tag;
};

struct sift_lookup {
	const struct sift_stored *source;
	struct sift_search search;
	struct sift_clusters clusters;
	const struct sift_stored *stored; /* whose rows it finds: the source, or its clustered copy */
	bool clusters_suffice;
	size_t unhashed; /* the equality that is sought within a cluster; or else their count */
	/* The column that orders a cluster or a bucket. With no range of integers, it is the key, as in an
	 * export; or -1. */
	int ranged;
	uint32_t mask;
	uint32_t *ends;                    /* of each bucket */
	struct sift_lookup_entry *entries; /* NULL if they would be of no use */
};

/* Places in the order of a lookup. */
struct sift_found {
	const struct sift_lookup_entry *entries; /* NULL if places are rows */
	uint32_t first, end, tag;
};

/* Returns 0 or -1. It must not move; free it in any case. */
int sift_lookup_build(struct sift_lookup *lookup, const struct sift_stored *source,
                      const struct sift_search *search, struct sift_error *err);
/* @values has one for each term, and @bounds are theirs. */
struct sift_found sift_lookup_find(const struct sift_lookup *lookup, sqlite3_value **values,
                                   const struct sift_bounds *bounds);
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
