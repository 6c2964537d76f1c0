#include "export/sql/lookup.h"

/* Values that SQLite holds equal get the same, so 2.0 goes as 2 does. */
static uint64_t hash_in(uint64_t hash, struct sift_value value)
{
	if (value.kind >= SIFT_TEXT)
		value.u = sift_hash_bytes(value.blob, value.len);
	else if (value.kind == SIFT_REAL && value.real >= -0x1p63 && value.real < 0x1p63)
		value.i = (int64_t)value.real;
	return sift_hash_mix(hash, value.u);
}

static int64_t place_in_range(const struct sift_lookup *lookup, uint32_t row)
{
	return sift_stored_cell(lookup->stored, row, lookup->ranged).i;
}

/* False if a null keeps it out of every search. */
static bool hash_row(const struct sift_lookup *lookup, uint32_t row, uint64_t *hash)
{
	*hash = 0;
	sift_stored_relax(lookup->stored, row);
	for (size_t i = 0; i < lookup->equalities; i++) {
		struct sift_value cell =
			sift_stored_cell(lookup->stored, row, lookup->search.terms[i].column);

		if (cell.kind == SIFT_NULL)
			return false;
		*hash = hash_in(*hash, cell);
	}
	return lookup->ranged < 0 || sift_stored_cell(lookup->stored, row, lookup->ranged).kind != SIFT_NULL;
}

static int compare_rows(const void *left, const void *right, void *lookup)
{
	uint32_t a = ((const struct sift_lookup_entry *)left)->row,
		 b = ((const struct sift_lookup_entry *)right)->row;
	int rc = sift_compare(place_in_range(lookup, a), place_in_range(lookup, b));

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

bool sift_lookup_build(struct sift_lookup *lookup, const struct sift_stored *stored,
                       const struct sift_search *search)
{
	size_t equalities = sift_search_equalities(search);
	uint32_t start = 0;
	uint64_t hash;

	*lookup = (struct sift_lookup){ stored, *search, equalities, .ranged = -1 };
	if (equalities < search->term_count &&
	    sift_kind_is_integer(stored->table->columns[search->terms[equalities].column].kind))
		lookup->ranged = search->terms[equalities].column;
	else if (stored->table->keyed)
		lookup->ranged = 0;
	if (!stored->count || (!equalities && lookup->ranged < 0))
		return true;
	lookup->mask = equalities ? UINT32_MAX >> __builtin_clz(stored->count / 2 | 0xff) : 0;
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
	for (size_t i = 0; lookup->ranged >= 0 && i <= lookup->mask; start = lookup->ends[i++])
		sort_bucket(lookup, lookup->entries + start, lookup->ends[i] - start);
	return true;
}

/* Beside a column of numbers, text that looks like one is one. */
static struct sift_value value_for(const struct sift_column *column, sqlite3_value *value)
{
	bool is_numeric = sift_kind_is_integer(column->kind) || column->kind == SIFT_REAL;

	switch (is_numeric ? sqlite3_value_numeric_type(value) : sqlite3_value_type(value)) {
	case SQLITE_INTEGER:
		return sift_int(sqlite3_value_int64(value));
	case SQLITE_FLOAT:
		return sift_real(sqlite3_value_double(value));
	case SQLITE_NULL:
		return sift_null();
	default: {
		const void *bytes = sqlite3_value_blob(value);

		return sift_blob(
			(struct sift_bytes){ bytes ? bytes : "", bytes ? sqlite3_value_bytes(value) : 0 });
	}
	}
}

/* The first place in @found whose value is over @bound, or with @or_equal not under it. */
static uint32_t seek(const struct sift_lookup *lookup, struct sift_found found, int64_t bound, bool or_equal)
{
	while (found.first < found.end) {
		uint32_t middle = found.first + (found.end - found.first) / 2;
		int64_t value = place_in_range(lookup, found.entries[middle].row);

		if (value > bound || (or_equal && value == bound))
			found.end = middle;
		else
			found.first = middle + 1;
	}
	return found.first;
}

struct sift_found sift_lookup_find(const struct sift_lookup *lookup, sqlite3_value **values)
{
	const struct sift_search *search = &lookup->search;
	struct sift_found found = { .end = lookup->stored->count };
	uint64_t hash = 0;
	uint32_t bucket;

	if (!lookup->entries)
		return found;
	for (size_t i = 0; i < lookup->equalities; i++) {
		const struct sift_column *column = &lookup->stored->table->columns[search->terms[i].column];
		struct sift_value value = value_for(column, values[i]);

		if (value.kind == SIFT_NULL)
			return (struct sift_found){ 0 };
		/* How text compares with a number depends on where the number came from, which only SQLite
		 * knows. */
		if (value.kind < SIFT_TEXT && !sift_kind_is_integer(column->kind) &&
		    column->kind != SIFT_REAL)
			return found;
		hash = hash_in(hash, value);
	}
	bucket = hash & lookup->mask;
	found = (struct sift_found){ lookup->entries, bucket ? lookup->ends[bucket - 1] : 0,
		                     lookup->ends[bucket], hash >> 32 };
	for (size_t i = lookup->equalities; i < search->term_count; i++) {
		struct sift_term_range bounds;

		if (search->terms[i].column != lookup->ranged ||
		    !sift_term_bounds(search->terms[i], values[i], &bounds))
			continue;
		if (bounds.least > INT64_MIN)
			found.first = seek(lookup, found, bounds.least, true);
		if (bounds.most < INT64_MAX)
			found.end = seek(lookup, found, bounds.most, false);
	}
	return found;
}

void sift_lookup_free(struct sift_lookup *lookup)
{
	sift_free(lookup->ends);
	sift_free(lookup->entries);
}
