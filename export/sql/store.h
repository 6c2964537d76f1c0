/*
 * Tables of a recording, kept in temporary databases so that they can be searched again and again. Only the
 * columns that are wanted are kept, and a table gets an index for each kind of search when that first comes.
 */
#pragma once

#include "export/formats/database.h"
#include "export/sql/search.h"

/* What its messages call it. */
#define SIFT_STORE_NAME "a temporary table in $TMPDIR"

struct sift_stored {
	sqlite3 *db;
	sift_column_set columns;
	struct sift_table table; /* with just those */
};

/* Starts with: struct sift_table_store store = { .dataset = ... }. */
struct sift_table_store {
	struct sift_dataset *dataset;
	SIFT_VEC(struct sift_stored *)
	by_id; /* the latest copy of each table; it may be shorter, or have NULL */
	SIFT_VEC(struct sift_database *) databases;
	struct sift_arena arena;
};

/* The copy of the table @id, if there is one with these @columns. It lasts as long as the store. */
static inline const struct sift_stored *sift_table_store_find(const struct sift_table_store *store, size_t id,
                                                              sift_column_set columns)
{
	const struct sift_stored *stored = id < store->by_id.len ? store->by_id.at[id] : NULL;

	return stored && !(columns & ~stored->columns) ? stored : NULL;
}

/* Stores tables in one pass. @wanted has the columns of each by its id, which are none for most. */
int sift_table_store_fill(struct sift_table_store *store, const sift_column_set *wanted,
                          struct sift_error *err);
/* Finalize its statements first. */
void sift_table_store_free(struct sift_table_store *store);

/*
 * Prepares @search of a copy of @table. The statement has a parameter for each term. It gives the row's
 * number or key, and then the search's columns.
 */
int sift_stored_prepare(const struct sift_stored *stored, const struct sift_table *table,
                        const struct sift_search *search, sqlite3_stmt **statement, struct sift_error *err);
