#include "export/sql/lookup.h"

static bool has_integers(const struct sift_lookup *lookup, size_t column)
{
	return sift_kind_is_integer(lookup->stored->table->columns[column].kind);
}

static int64_t place_in_range(const struct sift_lookup *lookup, uint32_t row)
{
	return sift_stored_cell(lookup->stored, row, lookup->ranged).i;
}

/* False if a null keeps it out of every search. */
static bool hash_row(const struct sift_lookup *lookup, uint32_t row, uint64_t *hash)
{
	return sift_stored_hash(lookup->stored, row, lookup->search.terms, lookup->search.equalities, hash) &&
	       (lookup->ranged < 0 ||
	        sift_stored_cell(lookup->stored, row, lookup->ranged).kind != SIFT_NULL);
}

/* As SQLite does, for cells of a column of integers or of text. */
static int compare_cells(struct sift_value a, struct sift_value b)
{
	int rc;

	if (a.kind == SIFT_NULL || b.kind == SIFT_NULL)
		return sift_compare(a.kind, b.kind);
	if (sift_kind_is_integer(a.kind))
		return sift_compare(a.i, b.i);
	rc = memcmp(a.text, b.text, sift_min(a.len, b.len));
	return rc ? rc : sift_compare(a.len, b.len);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct sift_lookup *lookup = context;
	const struct sift_search *search = &lookup->search;
	uint32_t a = ((const struct sift_lookup_entry *)left)->row,
		 b = ((const struct sift_lookup_entry *)right)->row;
	int rc = 0;

	for (const struct sift_sort_key *key = search->keys; !rc && key < search->keys + search->key_count;
	     key++)
		rc = key->direction * compare_cells(sift_stored_cell(lookup->stored, a, key->column),
		                                    sift_stored_cell(lookup->stored, b, key->column));
	if (!rc && lookup->ranged >= 0)
		rc = sift_compare(place_in_range(lookup, a), place_in_range(lookup, b));
	return rc ? rc : sift_compare(a, b);
}

/* The range is mostly one of time, and the rows in order already. */
static void sort_bucket(struct sift_lookup *lookup, struct sift_lookup_entry *rows, size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (compare_rows(&rows[i - 1], &rows[i], lookup) > 0) {
			qsort_r(rows, count, sizeof *rows, compare_rows, lookup);
			return;
		}
}

static bool sorts_buckets(const struct sift_lookup *lookup)
{
	return lookup->ranged >= 0 || lookup->search.key_count;
}

/* False when out of memory. */
static bool fill_buckets(struct sift_lookup *lookup)
{
	const struct sift_stored *stored = lookup->stored;
	uint32_t start = 0;
	uint64_t hash;

	lookup->mask = lookup->search.equalities ? UINT32_MAX >> __builtin_clz(stored->count / 2 | 0xff) : 0;
	if (!(lookup->ends = sift_zalloc(lookup->mask + (size_t)1, sizeof *lookup->ends)) ||
	    !(lookup->entries = sift_alloc(stored->count, sizeof *lookup->entries)))
		return false;
	/* A counting sort, so each bucket's `end` is first its size, and then its start. */
	for (uint32_t row = 0; row < stored->count; row++)
		if (hash_row(lookup, row, &hash))
			lookup->ends[hash & lookup->mask]++;
	for (size_t i = 0; i <= lookup->mask; i++) {
		start += lookup->ends[i];
		lookup->ends[i] = start - lookup->ends[i];
	}
	for (uint32_t row = 0; row < stored->count; row++)
		if (hash_row(lookup, row, &hash))
			lookup->entries[lookup->ends[hash & lookup->mask]++] =
				(struct sift_lookup_entry){ row, hash >> 32 };
	start = 0;
	for (size_t i = 0; sorts_buckets(lookup) && i <= lookup->mask; start = lookup->ends[i++])
		sort_bucket(lookup, lookup->entries + start, lookup->ends[i] - start);
	return true;
}

static bool clusters_ascend(const struct sift_clusters *clusters, size_t column)
{
	sift_keyed_each(cluster, const struct sift_cluster, &clusters->all) {
		int64_t before = INT64_MIN;

		for (uint32_t row = cluster->first; row < cluster->end; row++) {
			struct sift_value cell = sift_stored_cell(&clusters->copy, row, column);

			if (!sift_kind_is_integer(cell.kind) || cell.i < before)
				return false;
			before = cell.i;
			sift_stored_relax(&clusters->copy, row);
		}
	}
	return true;
}

static void try_clusters_alone(struct sift_lookup *lookup)
{
	const struct sift_clusters *clusters = &lookup->clusters;
	const struct sift_search *search = &lookup->search;
	size_t left_out = search->equalities - clusters->term_count, first = 0;
	int ranged = lookup->ranged;

	while (first < clusters->term_count && clusters->terms[first].column == search->terms[first].column)
		first++;
	if (left_out)
		ranged = search->terms[first].column;
	if (left_out > 1 || (left_out && (search->order || !has_integers(lookup, ranged))) ||
	    (ranged >= 0 && !clusters_ascend(clusters, ranged)))
		return;
	lookup->clusters_suffice = true;
	lookup->unhashed = first;
	lookup->ranged = ranged;
}

int sift_lookup_build(struct sift_lookup *lookup, const struct sift_stored *source,
                      const struct sift_search *search, struct sift_error *err)
{
	size_t equalities = search->equalities;

	*lookup = (struct sift_lookup){ source, *search, .stored = source, .unhashed = equalities,
		                        .ranged = -1 };
	if (equalities < search->term_count && has_integers(lookup, search->terms[equalities].column))
		lookup->ranged = search->terms[equalities].column;
	else if (source->table->keyed)
		lookup->ranged = 0;
	if (source->rows.fd && sift_clusters_build(&lookup->clusters, source, search, err) < 0)
		return -1;
	if (lookup->clusters.term_count) {
		lookup->stored = &lookup->clusters.copy;
		try_clusters_alone(lookup);
	}
	if (!lookup->stored->count || lookup->clusters_suffice || (!equalities && !sorts_buckets(lookup)))
		return 0;
	return fill_buckets(lookup) ? 0 : sift_no_memory(err);
}

/*
 * Sets *@cell to what equals @value in @column; beside numbers, text that looks like one is one. False if
 * only SQLite can tell: how text compares with a number depends on where the number came from.
 */
static bool cell_for(const struct sift_column *column, sqlite3_value *value, struct sift_value *cell)
{
	bool is_numeric = sift_kind_is_integer(column->kind) || column->kind == SIFT_REAL;

	if (is_numeric && (*cell = sift_sqlite_number(value)).kind != SIFT_NULL)
		return true;
	return sift_sqlite_cell(value, cell) && cell->kind != SIFT_INT && cell->kind != SIFT_REAL;
}

/*
 * The first place in @found whose value is over @bound, or with @or_equal not under it. A join mostly goes on
 * from where it was, so the search strides away from @near, if that is among the places, before it bisects.
 */
static uint32_t seek(const struct sift_lookup *lookup, struct sift_found found, int64_t bound, bool or_equal,
                     int64_t near)
{
	for (int64_t stride = 1; found.first < found.end;) {
		bool is_striding = near >= found.first && near < found.end;
		uint32_t place = is_striding ? near : found.first + (found.end - found.first) / 2;
		int64_t value = place_in_range(lookup, found.entries ? found.entries[place].row : place);
		bool is_past = value > bound || (or_equal && value == bound);

		if (is_past)
			found.end = place;
		else
			found.first = place + 1;
		if (is_striding) {
			near += is_past ? -stride : stride;
			stride *= 2;
		}
	}
	return found.first;
}

/* Applies the bounds of the ranged column. *@near is as for seek(), and gets the last place that was sought.
 */
static struct sift_found narrow(const struct sift_lookup *lookup, struct sift_found found,
                                const struct sift_bounds *bounds, uint32_t *near)
{
	sift_vec_each(bound, bounds) {
		if ((int)bound->column != lookup->ranged)
			continue;
		if (bound->least > INT64_MIN)
			*near = found.first = seek(lookup, found, bound->least, true, *near);
		if (bound->most < INT64_MAX)
			*near = found.end = seek(lookup, found, bound->most, false, *near);
	}
	return found;
}

struct sift_found sift_lookup_find(const struct sift_lookup *lookup, sqlite3_value **values,
                                   const struct sift_bounds *bounds)
{
	struct sift_found all = { .end = lookup->stored->count }, none = { 0 };
	uint32_t bucket, nowhere = UINT32_MAX;
	struct sift_cluster *cluster;
	uint64_t hash = 0;

	if (!lookup->entries && !lookup->clusters_suffice)
		return all;
	for (size_t i = 0; i < lookup->search.equalities; i++) {
		const struct sift_column *column =
			&lookup->stored->table->columns[lookup->search.terms[i].column];
		struct sift_value value;

		if (!cell_for(column, values[i], &value))
			return all;
		if (value.kind == SIFT_NULL)
			return none;
		if (i != lookup->unhashed)
			hash = sift_hash_value(hash, value);
	}
	if (lookup->clusters_suffice) {
		if (!(cluster = sift_cluster_of(&lookup->clusters, hash)))
			return none;
		return narrow(lookup, (struct sift_found){ .first = cluster->first, .end = cluster->end },
		              bounds, &cluster->latest);
	}
	bucket = hash & lookup->mask;
	return narrow(lookup,
	              (struct sift_found){ lookup->entries, bucket ? lookup->ends[bucket - 1] : 0,
	                                   lookup->ends[bucket], hash >> 32 },
	              bounds, &nowhere);
}

void sift_lookup_free(struct sift_lookup *lookup)
{
	sift_clusters_free(&lookup->clusters);
	sift_free(lookup->ends);
	sift_free(lookup->entries);
}
