#include "export/sql/clusters.h"

#define LEAST_MEAN_ROWS 64
/* Each cluster's buffer has its share of these bytes, and some more rows. */
#define BUFFERED_BYTES (4 * SIFT_MIB)
#define LEAST_BUFFERED_ROWS 8

/* Leaves each one's size in its `end`. Returns 1, 0 if they are too many, or -1 when out of memory. */
static int count_rows(struct sift_clusters *clusters, const struct sift_stored *stored)
{
	for (uint32_t row = 0; row < stored->count; row++) {
		struct sift_cluster *cluster;
		uint64_t hash;

		if (!sift_stored_hash(stored, row, clusters->terms, clusters->term_count, &hash))
			continue;
		if (!(cluster = sift_keyed_get(&clusters->all, &hash, sizeof hash, sizeof *cluster)))
			return -1;
		if (clusters->all.all.len > stored->count / LEAST_MEAN_ROWS)
			return 0;
		cluster->end++;
	}
	return 1;
}

/* Splits them by one more column, unless that makes too many. False when out of memory. */
static bool split(struct sift_clusters *clusters, const struct sift_stored *stored, struct sift_term term)
{
	struct sift_clusters finer = *clusters;
	int rc;

	finer.all = (struct sift_keyed){ 0 };
	finer.terms[finer.term_count++] = term;
	rc = count_rows(&finer, stored);
	sift_keyed_free(rc > 0 ? &clusters->all : &finer.all);
	if (rc > 0)
		*clusters = finer;
	return rc >= 0;
}

/* Gives each its place in the copy, and a buffer. False when out of memory. */
static bool lay_out(struct sift_clusters *clusters, const struct sift_stored *stored,
                    struct sift_arena *buffers)
{
	sift_keyed_each(cluster, struct sift_cluster, &clusters->all) {
		uint32_t size = cluster->end;

		cluster->first = cluster->end = clusters->copy.count;
		clusters->copy.count += size;
		cluster->most_held = sift_min(size, (uint64_t)size * BUFFERED_BYTES / stored->rows.len +
		                                            LEAST_BUFFERED_ROWS);
		if (!(cluster->buffer = sift_arena_alloc(buffers, cluster->most_held, stored->row_size)))
			return false;
	}
	return true;
}

static int flush(struct sift_stored *copy, struct sift_cluster *cluster, struct sift_error *err)
{
	uint64_t offset = (uint64_t)cluster->end * copy->row_size;
	size_t len = cluster->held * copy->row_size;

	cluster->end += cluster->held;
	cluster->held = 0;
	return sift_spool_put_at(&copy->rows, offset, cluster->buffer, len, err);
}

static int copy_rows(struct sift_clusters *clusters, const struct sift_stored *stored, struct sift_error *err)
{
	for (uint32_t row = 0; row < stored->count; row++) {
		struct sift_cluster *cluster;
		uint64_t hash;

		if (!sift_stored_hash(stored, row, clusters->terms, clusters->term_count, &hash))
			continue;
		cluster = sift_cluster_of(clusters, hash);
		if (cluster->held == cluster->most_held && flush(&clusters->copy, cluster, err) < 0)
			return -1;
		memcpy(cluster->buffer + cluster->held++ * stored->row_size, sift_stored_row(stored, row),
		       stored->row_size);
	}
	sift_keyed_each(cluster, struct sift_cluster, &clusters->all)
		if (flush(&clusters->copy, cluster, err) < 0)
			return -1;
	return sift_spool_seal(&clusters->copy.rows, err);
}

int sift_clusters_build(struct sift_clusters *clusters, const struct sift_stored *stored,
                        const struct sift_search *search, struct sift_error *err)
{
	struct sift_arena buffers = { 0 };
	int rc;

	for (size_t i = 0; i < search->equalities; i++)
		if (!split(clusters, stored, search->terms[i]))
			return sift_no_memory(err);
	if (!clusters->term_count)
		return 0;
	clusters->copy = *stored;
	clusters->copy.rows = (struct sift_spool){ 0 };
	clusters->copy.count = 0;
	rc = lay_out(clusters, stored, &buffers) ? copy_rows(clusters, stored, err) : sift_no_memory(err);
	sift_arena_free(&buffers);
	sift_spool_release(&stored->rows);
	return rc;
}

void sift_clusters_free(struct sift_clusters *clusters)
{
	sift_spool_free(&clusters->copy.rows);
	sift_keyed_free(&clusters->all);
}
