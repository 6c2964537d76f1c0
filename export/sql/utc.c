#include "export/sql/utc.h"

#include "reader/base/clock.h"

/* A recording and an export both say when they start, in both ways. */
#define FIND_OFFSET                                                                                    \
	"SELECT strftime('%%s', substr(day.value, 1, 19)) * 1000000000 + substr(day.value, 21, 9) - "  \
	"ns.value "                                                                                    \
	"FROM \"%w\".metadata AS day, \"%w\".metadata AS ns WHERE day.key = 'start_utc' AND ns.key = " \
	"'start_ns'"

/* These return SQLite's code. */

static int read_clock(sqlite3 *db, const char *name, struct sift_sql_clock *clock)
{
	sqlite3_stmt *row = NULL;
	int rc = sift_sqlite_prepare(db, sqlite3_mprintf(FIND_OFFSET, name, name), &row);

	if (!rc && sqlite3_step(row) == SQLITE_ROW && sqlite3_column_type(row, 0) == SQLITE_INTEGER)
		*clock = (struct sift_sql_clock){ true, sqlite3_column_int64(row, 0) };
	return rc ? rc : sqlite3_finalize(row);
}

static int get_clock(struct sift_sql_clocks *clocks, sqlite3 *db, const char *name,
                     struct sift_sql_clock *clock)
{
	const struct sift_interned *entry = sift_intern(&clocks->names, name, strlen(name));
	int rc;

	if (!entry || !sift_vec_extend(&clocks->by_name, entry->id + (size_t)1))
		return SQLITE_NOMEM;
	rc = clocks->by_name.at[entry->id].is_known ? SQLITE_OK
	                                            : read_clock(db, name, &clocks->by_name.at[entry->id]);
	*clock = clocks->by_name.at[entry->id];
	return rc;
}

static void utc(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	const char *name = count > 1 ? (const char *)sqlite3_value_text(arguments[1]) : "main";
	int type = sqlite3_value_numeric_type(arguments[0]), rc;
	int64_t ns = sqlite3_value_int64(arguments[0]);
	sqlite3 *db = sqlite3_context_db_handle(context);
	struct sift_sql_clock clock;
	char text[SIFT_UTC_SIZE];

	if (!name || type == SQLITE_NULL)
		return;
	if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
		sqlite3_result_error(context, "utc() needs a trace time in nanoseconds", -1);
	else if ((rc = get_clock(sqlite3_user_data(context), db, name, &clock)) == SQLITE_NOMEM)
		sqlite3_result_error_nomem(context);
	else if (rc)
		sqlite3_result_error(context, sqlite3_errmsg(db), -1);
	else if (!clock.is_known)
		sqlite3_result_error(context,
		                     "utc() needs clock data; with perf, record with -k CLOCK_MONOTONIC", -1);
	else if (ns > 0) /* perf's tables have 0 or -1 for no time */
		sqlite3_result_text(context, sift_format_utc(text, ns + clock.offset_ns, false), -1,
		                    SQLITE_TRANSIENT);
}

int sift_sql_add_utc_function(sqlite3 *db, struct sift_sql_clocks *clocks)
{
	int rc = SQLITE_OK;

	for (int count = 1; !rc && count <= 2; count++)
		rc = sqlite3_create_function(db, "utc", count, SQLITE_UTF8 | SQLITE_DETERMINISTIC, clocks,
		                             utc, NULL, NULL);
	return rc;
}

void sift_sql_clocks_free(struct sift_sql_clocks *clocks)
{
	sift_intern_free(&clocks->names);
	sift_vec_free(&clocks->by_name);
}
