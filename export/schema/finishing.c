#include "export/schema/finishing.h"

#include "export/schema/schema.h"

/* For the questions of doc/sql.md, and for perf's viewer. */
static const struct index {
	const char *table, *name, *columns;
	enum sift_index_time time;
} indexes[] = {
	{ "samples", "time", "time", SIFT_INDEX_WHILE_EMPTY },
	{ "sched_slices", "cpu", "cpu, start_ns", SIFT_INDEX_WHEN_FULL },
	{ "sched_slices", "task", "task_id, start_ns", SIFT_INDEX_WHEN_FULL },
	{ "sched_delays", "task", "task_id, start_ns", SIFT_INDEX_WHEN_FULL },
	{ "sched_delays", "length", "dur_ns", SIFT_INDEX_WHEN_FULL },
	{ "offcpu", "task", "task_id, start_ns", SIFT_INDEX_WHEN_FULL },
	{ "branch_stacks", "sample", "sample_id", SIFT_INDEX_WHILE_EMPTY },
	{ "calls", "caller_path", "parent_call_path_id", SIFT_INDEX_WHEN_FULL },
	{ "calls", "caller", "parent_id", SIFT_INDEX_WHEN_FULL },
};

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

int sift_schema_add_indexes(sqlite3 *db, const struct sift_table *table, enum sift_index_time time)
{
	int rc = SQLITE_OK;

	for (const struct index *index = indexes; !rc && index < indexes + SIFT_COUNT(indexes); index++)
		if (index->time == time && !strcmp(index->table, table->name))
			rc = sift_sqlite_execute(db, sqlite3_mprintf("CREATE INDEX %s_by_%s ON %s (%s)",
			                                             index->table, index->name, index->table,
			                                             index->columns));
	return rc;
}
