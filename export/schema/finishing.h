/* What a database has beside its tables. These return SQLite's code. */
#pragma once

#include "export/formats/sqlite.h"

/* It goes up when a database is no longer what an older program expects. */
#define SIFT_SCHEMA_VERSION 1

struct sift_view {
	const char *name, *doc;
	const char *row; /* what the selection calls its first table */
	/* As SQL; the latter follows SELECT. What is in braces is only for many recordings, and there @ is
	 * `row`. */
	const char *columns, *selection;
};

/* Ends with one that has no name. */
extern const struct sift_view sift_perf_views[];

/* Gives the database that the connection calls @name its views, and its version. */
int sift_schema_add_views(sqlite3 *db, const char *name, bool of_many);
/* For an export of only some tables. */
int sift_schema_drop_broken_views(sqlite3 *db);

/* Adds those of the table's indexes whose keys ascend, while it is empty; or the others, once it is full. */
int sift_schema_add_indexes(sqlite3 *db, const struct sift_table *table, bool ascending);
