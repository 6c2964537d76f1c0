#include "export/sql/connection.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "export/fleet/tables.h"
#include "export/schema/finishing.h"
#include "export/sql/functions.h"
#include "reader/base/file.h"

bool sift_is_database(const char *path)
{
	static const char magic[] = "SQLite format 3";
	char start[sizeof magic];
	struct stat st;
	int fd = !stat(path, &st) && S_ISREG(st.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	bool is = fd >= 0 && sift_read_at(fd, start, sizeof start, 0) && !memcmp(start, magic, sizeof magic);

	if (fd >= 0)
		close(fd);
	return is;
}

/* The connection itself must be able to write, to create the tables of recordings. Free it with
 * sqlite3_free(). */
static char *uri_of(struct sift_sql_input input)
{
	sqlite3_str *uri;

	if (input.dataset)
		return sqlite3_mprintf(":memory:");
	uri = sqlite3_str_new(NULL);
	sqlite3_str_appendall(uri, *input.path == '/' ? "file://" : "file:./");
	for (const char *c = input.path; *c; c++)
		sqlite3_str_appendf(uri, strchr("%?#", *c) ? "%%%02x" : "%c", *c);
	sqlite3_str_appendall(uri, "?mode=ro");
	return sqlite3_str_finish(uri);
}

static int open_first(struct sift_connection *connection, const char *uri)
{
	/* A database may be anyone's. And a mistyped "name" must not pass for text. */
	static const int settings[][2] = {
		{ SQLITE_DBCONFIG_DEFENSIVE, 1 },
		{ SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0 },
		{ SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0 },
		{ SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0 },
		{ SQLITE_DBCONFIG_DQS_DML, 0 },
	};
	int rc = sqlite3_open_v2(uri, &connection->db,
	                         SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);

	for (size_t i = 0; !rc && i < SIFT_COUNT(settings); i++)
		rc = sqlite3_db_config(connection->db, settings[i][0], settings[i][1], NULL);
	if (!rc)
		rc = sift_sql_add_functions(connection->db, &connection->scopes);
	connection->why.err = connection->err;
	return rc ? rc : sift_sql_add_why_function(connection->db, &connection->why);
}

/* One from perf's script has the version 0. */
static int check_version(struct sift_connection *connection, struct sift_sql_input input)
{
	sqlite3_stmt *statement = NULL;
	int rc = sift_sqlite_prepare(connection->db,
	                             sqlite3_mprintf("PRAGMA \"%w\".user_version", input.name), &statement);
	int version = !rc && sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int(statement, 0) : 0;

	if (rc || (rc = sqlite3_finalize(statement)))
		return sift_sqlite_fail(connection->db, rc, "read", input.path, connection->err);
	if (version <= SIFT_SCHEMA_VERSION)
		return 0;
	return sift_fail(
		connection->err, SIFT_BAD_INPUT,
		"%s has schema version %d, but this perfsift knows only up to version %d; use a newer "
		"perfsift, or export the recording again",
		input.path, version, SIFT_SCHEMA_VERSION);
}

/* What sift_health_is_sound() found. An export may lack either table, and one by perf's script has neither.
 */
static int read_health(struct sift_connection *connection, struct sift_attachment *attachment)
{
	static const char *const signs[][2] = {
		{ "trace_errors", "kind <> 'partial' OR dur_ns IS NULL" },
		{ "metadata", "key IN ('gaps', 'lost_samples', 'lost_aux', 'late_records') AND value > 0 "
		              "OR key = 'warnings' AND value <> '[]'" },
	};
	struct sift_sql_input input = attachment->input;

	for (size_t i = 0; i < SIFT_COUNT(signs); i++) {
		sqlite3_stmt *row = NULL;
		/* It refuses a view, whose rows might never end. */
		int rc = sqlite3_table_column_metadata(connection->db, input.name, signs[i][0], NULL, NULL,
		                                       NULL, NULL, NULL, NULL);

		if (!rc)
			rc = sift_sqlite_prepare(connection->db,
			                         sqlite3_mprintf("SELECT 1 FROM \"%w\".%s WHERE %s",
			                                         input.name, signs[i][0], signs[i][1]),
			                         &row);
		attachment->is_unsound |= !rc && sqlite3_step(row) == SQLITE_ROW;
		if ((rc = rc ? rc : sqlite3_finalize(row)) && rc != SQLITE_ERROR)
			return sift_sqlite_fail(connection->db, rc, "read", input.path, connection->err);
	}
	return 0;
}

int sift_connection_attach(struct sift_connection *connection, struct sift_sql_input input)
{
	struct sift_error *err = connection->err;
	struct sift_attachment *attachment;
	char *uri;
	int rc;

	if (!sift_vec_push(&connection->attached, (struct sift_attachment){ .input = input }) ||
	    !(uri = uri_of(input)))
		return sift_no_memory(err);
	rc = connection->db ? sift_sqlite_execute(connection->db,
	                                          sqlite3_mprintf("ATTACH %Q AS %Q", uri, input.name))
	                    : open_first(connection, uri);
	sqlite3_free(uri);
	if (rc)
		return sift_sqlite_fail(connection->db, rc, "read", input.path, err);
	attachment = &connection->attached.at[connection->attached.len - 1];
	if (connection->attached.len == 1)
		connection->scopes.has_many =
			input.dataset ? input.dataset->many != NULL
				      : !sqlite3_table_column_metadata(connection->db, "main", "call_paths",
		                                                       SIFT_RECORDING_ID, NULL, NULL, NULL,
		                                                       NULL, NULL);
	if (input.dataset && input.dataset->many)
		connection->why.fleet = input.dataset->many->fleet;
	if (!input.dataset)
		return check_version(connection, input) < 0 ? -1 : read_health(connection, attachment);
	if (input.dataset->origin &&
	    !sift_vec_push(&connection->why.recordings,
	                   (struct sift_explained_recording){ input.name, .origin = input.dataset->origin }))
		return sift_no_memory(err);
	return sift_virtual_create(&attachment->tables, connection->db, input.name, input.dataset, err);
}

static bool is_harmless_pragma(const char *name, const char *argument)
{
	/* The argument of these says what to look at. Any other's is a new setting. */
	static const char *const readers[] = { "table_info",      "table_xinfo", "table_list",
		                               "index_list",      "index_info",  "index_xinfo",
		                               "integrity_check", "quick_check", "foreign_key_list" };

	for (size_t i = 0; i < SIFT_COUNT(readers); i++)
		if (!sqlite3_stricmp(name, readers[i]))
			return true;
	return !argument;
}

static int authorize(void *context, int action, const char *subject, const char *detail, const char *database,
                     const char *view SIFT_UNUSED)
{
	struct sift_connection *connection = context;

	switch (action) {
	case SQLITE_SELECT:
	case SQLITE_READ:
	case SQLITE_FUNCTION:
	case SQLITE_RECURSIVE:
	case SQLITE_TRANSACTION:
	case SQLITE_SAVEPOINT:
		return SQLITE_OK;
	case SQLITE_PRAGMA:
		if (is_harmless_pragma(subject, detail))
			return SQLITE_OK;
		connection->refusal = "a query cannot change a setting";
		return SQLITE_DENY;
	case SQLITE_ATTACH:
	case SQLITE_DETACH:
		connection->refusal = "a query cannot open or write a file; use --attach NAME=FILE, -o or "
				      "`perfsift export`";
		return SQLITE_DENY;
	case SQLITE_ALTER_TABLE:
		database = subject;
		break;
	case SQLITE_UPDATE:
		/* SQLite asks this on first use of a function such as json_each(), and then does no such
		 * thing. */
		if (!strcmp(subject, "sqlite_master"))
			return SQLITE_OK;
		break;
	}
	if (database && !sqlite3_stricmp(database, "temp") && action != SQLITE_CREATE_VTABLE)
		return SQLITE_OK;
	connection->refusal = SIFT_SQL_READ_ONLY;
	return SQLITE_DENY;
}

int sift_connection_prepare(struct sift_connection *connection, const char *sql, sqlite3_stmt **statement,
                            const char **rest)
{
	sift_vec_each(attachment, &connection->attached)
		if (attachment->tables)
			sift_virtual_next_statement(attachment->tables);
	connection->refusal = NULL;
	sqlite3_set_authorizer(connection->db, authorize, connection);
	return sqlite3_prepare_v2(connection->db, sql, -1, statement, rest);
}

void sift_connection_close(struct sift_connection *connection)
{
	sift_sql_scopes_free(&connection->scopes);
	sqlite3_close(connection->db);
	sift_sql_why_free(&connection->why);
	sift_vec_each(attachment, &connection->attached)
		sift_virtual_free(attachment->tables);
	sift_vec_free(&connection->attached);
}
