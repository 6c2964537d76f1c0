#include "export/sql/utc.h"

#include "reader/base/clock.h"

/* A recording and an export both say when they start, in both ways. */
#define OFFSET                                                                                        \
	"SELECT strftime('%%s', substr(day.value, 1, 19)) * 1000000000 + substr(day.value, 21, 9) - " \
	"ns.value "
#define STARTS                                                                                         \
	"FROM \"%w\".metadata AS day, \"%w\".metadata AS ns WHERE day.key = 'start_utc' AND ns.key = " \
	"'start_ns'"

/* Whose clock is meant. */
struct owner {
	const char *database;
	const char *recording; /* NULL if none was named */
};

/* These return SQLite's code. That is SQLITE_NOTFOUND unless exactly one recording is meant. */

static int read_clock(sqlite3 *db, const char *query, struct sift_sql_clock *clock)
{
	sqlite3_stmt *row = NULL;
	int rc = sqlite3_prepare_v2(db, query, -1, &row, NULL), rows = 0;

	for (; !rc && rows < 2 && sqlite3_step(row) == SQLITE_ROW; rows++) {
		clock->is_known = sqlite3_column_type(row, 0) == SQLITE_INTEGER;
		clock->offset_ns = sqlite3_column_int64(row, 0);
	}
	if (rc || (rc = sqlite3_finalize(row)))
		return rc;
	clock->was_read = rows == 1;
	return clock->was_read ? SQLITE_OK : SQLITE_NOTFOUND;
}

static int get_clock(struct sift_sql_clocks *clocks, sqlite3 *db, struct owner owner,
                     struct sift_sql_clock *clock)
{
	char *query =
		owner.recording
			? sqlite3_mprintf(OFFSET STARTS " AND day.recording_id = %Q AND ns.recording_id = %Q",
	                                  owner.database, owner.database, owner.recording, owner.recording)
			: sqlite3_mprintf(OFFSET STARTS, owner.database, owner.database);
	const struct sift_interned *entry =
		query ? sift_intern(&clocks->queries, query, strlen(query)) : NULL;
	int rc = SQLITE_OK;

	sqlite3_free(query);
	if (!entry || !sift_vec_extend(&clocks->by_query, entry->id + (size_t)1))
		return SQLITE_NOMEM;
	*clock = clocks->by_query.at[entry->id];
	if (!clock->was_read && !(rc = read_clock(db, entry->bytes, clock)))
		clocks->by_query.at[entry->id] = *clock;
	return rc;
}

/* utc(NS [, RECORDING_ID] [, DATABASE]). False if one of those is null. */
static bool find_owner(sqlite3 *db, int count, sqlite3_value **arguments, struct owner *owner)
{
	const char *last = count > 1 ? (const char *)sqlite3_value_text(arguments[count - 1]) : "main";

	*owner = (struct owner){ last, count > 2 ? (const char *)sqlite3_value_text(arguments[1]) : NULL };
	if (count == 2 && last && sqlite3_db_readonly(db, last) < 0)
		*owner = (struct owner){ "main", last };
	return last && (count < 3 || owner->recording);
}

static void utc(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	int type = sqlite3_value_numeric_type(arguments[0]), rc;
	int64_t ns = sqlite3_value_int64(arguments[0]);
	sqlite3 *db = sqlite3_context_db_handle(context);
	struct sift_sql_clock clock;
	char text[SIFT_UTC_SIZE];
	struct owner owner;

	if (!find_owner(db, count, arguments, &owner) || type == SQLITE_NULL)
		return;
	if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
		sqlite3_result_error(context, "utc() needs a trace time in nanoseconds", -1);
	else if ((rc = get_clock(sqlite3_user_data(context), db, owner, &clock)) == SQLITE_NOMEM)
		sqlite3_result_error_nomem(context);
	else if (rc == SQLITE_NOTFOUND || (rc == SQLITE_ERROR && count > 1))
		sqlite3_result_error(
			context,
			"utc() needs one recording and its metadata; after the time, give its recording_id "
			"if there are many, or the name of an attached input",
			-1);
	else if (rc)
		sqlite3_result_error(context, sqlite3_errmsg(db), -1);
	else if (!clock.is_known && !owner.recording)
		sqlite3_result_error(context,
		                     "utc() needs clock data; with perf, record with -k CLOCK_MONOTONIC", -1);
	else if (clock.is_known && ns > 0) /* perf's tables have 0 or -1 for no time */
		sqlite3_result_text(context, sift_format_utc(text, ns + clock.offset_ns, false), -1,
		                    SQLITE_TRANSIENT);
}

int sift_sql_add_utc_function(sqlite3 *db, struct sift_sql_clocks *clocks)
{
	int rc = SQLITE_OK;

	for (int count = 1; !rc && count <= 3; count++)
		rc = sqlite3_create_function(db, "utc", count, SQLITE_UTF8 | SQLITE_DETERMINISTIC, clocks,
		                             utc, NULL, NULL);
	return rc;
}

void sift_sql_clocks_free(struct sift_sql_clocks *clocks)
{
	sift_intern_free(&clocks->queries);
	sift_vec_free(&clocks->by_query);
}
