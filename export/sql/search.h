/* What a query wants of a table: which columns, and which rows. SQLite checks each row again. */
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

/* Both ends are included. */
struct sift_term_range {
	int64_t least, most;
};

/* Sets what a column of integers must be within to meet @term, which may be too wide. False if @value is no
 * number. */
bool sift_term_bounds(struct sift_term term, sqlite3_value *value, struct sift_term_range *extent);
