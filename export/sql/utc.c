/* utc(), which gives a trace time as a time of day. */
#include "export/sql/functions.h"
#include "reader/base/clock.h"

/* A recording and an export both say when they start, in both ways. */
#define OFFSET                                                                                        \
	"SELECT strftime('%%s', substr(day.value, 1, 19)) * 1000000000 + substr(day.value, 21, 9) - " \
	"ns.value "
#define STARTS                                                                                         \
	"FROM \"%w\".metadata AS day, \"%w\".metadata AS ns WHERE day.key = 'start_utc' AND ns.key = " \
	"'start_ns'"
#define OF_RECORDING " AND day.recording_id = %Q AND ns.recording_id = %Q"

/* Returns SQLite's code. That is SQLITE_NOTFOUND unless exactly one recording is meant. */
static int read_clock(sqlite3 *db, struct sift_sql_scope *scope)
{
	const char *name = scope->owner.database, *id = scope->owner.recording;
	char *query = sqlite3_mprintf(id ? OFFSET STARTS OF_RECORDING : OFFSET STARTS, name, name, id, id);
	sqlite3_stmt *row = NULL;
	int rc = sift_sqlite_prepare(db, query, &row), rows = 0;

	for (; !rc && rows < 2 && sqlite3_step(row) == SQLITE_ROW; rows++) {
		scope->has_clock = sqlite3_column_type(row, 0) == SQLITE_INTEGER;
		scope->clock_offset_ns = sqlite3_column_int64(row, 0);
	}
	if (rc || (rc = sqlite3_finalize(row)))
		return rc;
	scope->clock_was_read = rows == 1;
	return scope->clock_was_read ? SQLITE_OK : SQLITE_NOTFOUND;
}

void sift_sql_utc(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	struct sift_sql_scope *scope = sift_sql_scope_of(context, count, arguments, true);
	bool is_number = sift_sqlite_number(arguments[0]).kind != SIFT_NULL;
	int64_t ns = sqlite3_value_int64(arguments[0]);
	sqlite3 *db = sqlite3_context_db_handle(context);
	char text[SIFT_UTC_SIZE];
	int rc = SQLITE_OK;

	if (!scope)
		return;
	if (!is_number)
		sqlite3_result_error(context, "utc() needs a trace time in nanoseconds", -1);
	else if (!scope->clock_was_read && (rc = read_clock(db, scope)) == SQLITE_NOMEM)
		sqlite3_result_error_nomem(context);
	else if (rc == SQLITE_NOTFOUND || (rc == SQLITE_ERROR && count > 1))
		sqlite3_result_error(
			context,
			"utc() needs one recording and its metadata; after the time, give its recording_id "
			"if there are many, or the name of an attached input",
			-1);
	else if (rc)
		sqlite3_result_error(context, sqlite3_errmsg(db), -1);
	else if (!scope->has_clock && !scope->owner.recording)
		sqlite3_result_error(context,
		                     "utc() needs clock data; with perf, record with -k CLOCK_MONOTONIC", -1);
	else if (scope->has_clock && ns > 0) /* perf's tables have 0 or -1 for no time */
		sqlite3_result_text(context, sift_format_utc(text, ns + scope->clock_offset_ns, false), -1,
		                    SQLITE_TRANSIENT);
}
