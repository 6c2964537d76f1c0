/* What a query wants of a table: which columns, and which rows. A reader must apply the bounds; SQLite checks
 * the rest. */
#pragma once

#include "export/formats/sqlite.h"
#include "export/schema/dataset.h"

#define SIFT_MOST_TERMS 8

/* Equal searches have equal bytes. */
struct sift_search {
	sift_column_set columns;
	/* Each compares a column with a value that comes later. Equalities are first, and then the best
	 * range. */
	struct sift_term {
		uint16_t column, op; /* such as SQLITE_INDEX_CONSTRAINT_EQ */
	} terms[SIFT_MOST_TERMS];
	/* What a search with no terms must sort its rows by. */
	struct sift_sort_key {
		int16_t column, direction; /* 1 to ascend, or -1 */
	} keys[SIFT_MOST_TERMS];
	uint16_t term_count, equalities, key_count;
	int16_t order; /* 1 or -1 if rows must ascend or descend in the column of that range; else 0 */
};

/* Answers SQLite's question of how the table @id would be searched, and at what cost. */
struct sift_search sift_search_plan(sqlite3_index_info *info, const struct sift_table *table);

/* What the columns of integers must be within. That is exact for an equality, and may else be too wide. */
struct sift_bounds {
	struct sift_column_bound {
		size_t column;
		int64_t least, most; /* both are included */
	} at[SIFT_MOST_TERMS];
	size_t len;
};

/* @values has one for each term. */
void sift_bounds_set(struct sift_bounds *bounds, const struct sift_search *search,
                     const struct sift_table *table, sqlite3_value **values);

static inline bool sift_bound_admits(const struct sift_column_bound *bound, struct sift_value cell)
{
	return cell.kind != SIFT_NULL && cell.i >= bound->least && cell.i <= bound->most;
}
