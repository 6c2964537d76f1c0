#include "export/schema/finishing.h"

int sift_schema_add_views(sqlite3 *db, const char *name)
{
	int rc = sift_sqlite_execute(
		db, sqlite3_mprintf("PRAGMA \"%w\".user_version = %d", name, SIFT_SCHEMA_VERSION));

	for (const struct sift_view *view = sift_perf_views; !rc && view->name; view++)
		rc = sift_sqlite_execute(db, sqlite3_mprintf("CREATE VIEW \"%w\".%s (%s) AS SELECT %s", name,
		                                             view->name, view->columns, view->selection));
	return rc;
}

int sift_schema_drop_broken_views(sqlite3 *db)
{
	int rc = SQLITE_OK;

	for (const struct sift_view *view = sift_perf_views; !rc && view->name; view++) {
		rc = sift_sqlite_execute(db, sqlite3_mprintf("SELECT * FROM %s LIMIT 0", view->name));
		if (rc == SQLITE_ERROR)
			rc = sift_sqlite_execute(db, sqlite3_mprintf("DROP VIEW %s", view->name));
	}
	return rc;
}

int sift_schema_add_indexes(sqlite3 *db, const struct sift_table *table, bool ascending)
{
	int rc = SQLITE_OK;

	for (const struct sift_index *index = table->indexes;
	     !rc && index < table->indexes + SIFT_COUNT(table->indexes); index++)
		if (index->name && index->keys_ascend == ascending)
			rc = sift_sqlite_execute(db, sqlite3_mprintf("CREATE INDEX %s_by_%s ON %s (%s)",
			                                             table->name, index->name, table->name,
			                                             index->columns));
	return rc;
}
