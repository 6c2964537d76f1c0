#include "export/schema/finishing.h"

#include "decode/analyses/tracepoints.h"

static char *define_view(const struct sift_view *view, const char *database, bool of_many)
{
	sqlite3_str *sql = sqlite3_str_new(NULL);

	sqlite3_str_appendf(sql, "CREATE VIEW \"%w\".%s (%s%s) AS SELECT ", database, view->name,
	                    of_many ? SIFT_RECORDING_ID ", " : "", view->columns);
	if (of_many)
		sqlite3_str_appendf(sql, "%s." SIFT_RECORDING_ID ", ", view->row);
	for (const char *c = view->selection; *c; c++) {
		if (*c == '{' && !of_many)
			c = strchr(c, '}');
		else if (*c == '@')
			sqlite3_str_appendall(sql, view->row);
		else if (*c != '{' && *c != '}')
			sqlite3_str_appendchar(sql, 1, *c);
	}
	return sqlite3_str_finish(sql);
}

int sift_schema_add_views(sqlite3 *db, const char *name, bool of_many)
{
	int rc = sift_sqlite_execute(
		db, sqlite3_mprintf("PRAGMA \"%w\".user_version = %d", name, SIFT_SCHEMA_VERSION));

	for (const struct sift_view *view = sift_perf_views; !rc && view->name; view++)
		rc = sift_sqlite_execute(db, define_view(view, name, of_many));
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
