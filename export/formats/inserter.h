/* Puts batches of rows into one table of a database, many to a statement. */
#pragma once

#include "export/formats/sqlite.h"

/* Starts with: struct sift_inserter inserter = { .db = ..., .table = ... }. */
struct sift_inserter {
	sqlite3 *db;
	const struct sift_table *table;

	uint64_t omitted; /* from the statements */
	struct sift_insert {
		sqlite3_stmt *statement;
		struct sift_value *bound; /* its parameters */
	} one, many;
	int64_t highest_key;
};

/* How many rows a statement takes. */
size_t sift_inserter_rows(const struct sift_table *table);
/*
 * Empties @batch into the table. Its rows lack the columns whose bits are in @omitted, and those get their
 * defaults. Returns SQLite's code.
 */
int sift_inserter_put(struct sift_inserter *inserter, struct sift_batch *batch, uint64_t omitted);
void sift_inserter_free(struct sift_inserter *inserter);
