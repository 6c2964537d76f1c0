/*
 * A second copy of a stored table, in which the rows that agree in some columns lie together, as those of one
 * task or one CPU. A search then reads a stretch of the file, and not a row here and there. Memory follows
 * the number of clusters, so it takes only columns that have far fewer values than the table has rows.
 */
#pragma once

#include "export/sql/store.h"
#include "reader/base/keyed.h"

/* All zeros is empty. */
struct sift_clusters {
	struct sift_term terms[SIFT_MOST_TERMS]; /* on those columns */
	size_t term_count;                       /* with none, there is no copy */
	struct sift_stored copy; /* it borrows the texts, and lacks the rows with a null there */
	struct sift_keyed all;   /* of struct sift_cluster */
};

struct sift_cluster {
	uint64_t hash;       /* of the columns, from sift_stored_hash() */
	uint32_t first, end; /* its rows in the copy, which keep their order */
	uint32_t latest;     /* where it was last searched */

	uint32_t held, most_held; /* in the buffer, while it is written */
	uint8_t *buffer;
};

/* Goes by as many of the equalities of @search as it can. Returns 0 or -1; free them in any case. */
int sift_clusters_build(struct sift_clusters *clusters, const struct sift_stored *stored,
                        const struct sift_search *search, struct sift_error *err);
void sift_clusters_free(struct sift_clusters *clusters);

/* NULL if no row has it. */
static inline struct sift_cluster *sift_cluster_of(const struct sift_clusters *clusters, uint64_t hash)
{
	return sift_keyed_find(&clusters->all, &hash, sizeof hash);
}
