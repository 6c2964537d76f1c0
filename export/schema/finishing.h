/* What a database has beside its tables. These return SQLite's code. */
#pragma once

#include "export/formats/sqlite.h"

/* Gives the database that the connection calls @name its views, and its version. */
int sift_schema_add_views(sqlite3 *db, const char *name);
/* For an export of only some tables. */
int sift_schema_drop_broken_views(sqlite3 *db);

/* An index whose keys come in order costs no more to grow with its table, and the inserting thread then does
 * that. */
enum sift_index_time {
	SIFT_INDEX_WHEN_FULL,
	SIFT_INDEX_WHILE_EMPTY,
};

int sift_schema_add_indexes(sqlite3 *db, const struct sift_table *table, enum sift_index_time time);
