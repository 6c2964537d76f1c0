#include "export/formats/database.h"

#include <sqlite3.h>
#include <stdio.h>

#include "export/formats/json.h"
#include "export/formats/unicode.h"
#include "reader/base/alloc.h"

struct table_sink {
	struct sift_sink sink;
	struct sift_database *database;
	sqlite3_stmt *insert;
	struct table_sink *next;
};

struct sift_database {
	sqlite3 *db;
	const char *name;
	struct table_sink *sinks;
	struct sift_writer scratch;
};

static int failure(const struct sift_database *database, struct sift_error *err)
{
	int error = sqlite3_system_errno(database->db);

	if (sqlite3_errcode(database->db) == SQLITE_NOMEM)
		return sift_no_memory(err);
	return sift_fail(err, SIFT_IO, "cannot write %s: %s", database->name,
	                 sqlite3_errcode(database->db) == SQLITE_IOERR && error
	                         ? strerror(error)
	                         : sqlite3_errmsg(database->db));
}

int sift_database_execute(struct sift_database *database, const char *sql, struct sift_error *err)
{
	return sqlite3_exec(database->db, sql, NULL, NULL, NULL) == SQLITE_OK ? 0 : failure(database, err);
}

struct sift_database *sift_database_create(const char *path, const char *name, struct sift_error *err)
{
	/* Nobody sees the file until it is whole, so it needs no journal. */
	static const char setup[] =
		"PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
		"PRAGMA locking_mode = EXCLUSIVE; PRAGMA cache_size = -16384; BEGIN";
	struct sift_database *database = sift_zalloc(1, sizeof *database);

	if (!database)
		return sift_no_memory_null(err);
	database->name = name;
	if (sqlite3_open_v2(path, &database->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) !=
	    SQLITE_OK)
		failure(database, err);
	else if (sift_database_execute(database, setup, err) == 0)
		return database;
	sift_database_close(database);
	return NULL;
}

/* SQLite's integers are signed, so a kernel address is negative, as in perf's export. */
static int bind_value(struct sift_writer *scratch, sqlite3_stmt *statement, int at, struct sift_value value)
{
	switch (value.kind) {
	case SIFT_NULL:
		return sqlite3_bind_null(statement, at);
	case SIFT_REAL:
		return sqlite3_bind_double(statement, at, value.real);
	case SIFT_BLOB:
		return sqlite3_bind_blob(statement, at, value.len ? (const void *)value.blob : "", value.len,
		                         SQLITE_STATIC);
	case SIFT_TEXT:
		if (sift_utf8_is_valid(sift_value_text(value)))
			return sqlite3_bind_text(statement, at, value.text, value.len, SQLITE_STATIC);
		scratch->len = 0;
		sift_put_utf8(scratch, sift_value_text(value));
		break;
	case SIFT_LIST:
	case SIFT_OBJECT:
		scratch->len = 0;
		sift_put_json(scratch, value);
		break;
	default:
		return sqlite3_bind_int64(statement, at, value.i);
	}
	return sqlite3_bind_text(statement, at, scratch->at, scratch->len, SQLITE_TRANSIENT);
}

static int put_row(struct sift_sink *base, const struct sift_value *cells, struct sift_error *err)
{
	struct table_sink *sink = sift_container(base, struct table_sink, sink);
	struct sift_database *database = sink->database;

	for (size_t i = 0; i < base->table->width; i++)
		if (bind_value(&database->scratch, sink->insert, i + 1, cells[i]) != SQLITE_OK)
			return failure(database, err);
	if (sift_writer_check(&database->scratch, err) < 0)
		return -1;
	sqlite3_step(sink->insert);
	return sqlite3_reset(sink->insert) == SQLITE_OK ? 0 : failure(database, err);
}

static const char *type_name(enum sift_kind kind)
{
	static const char *const names[] = {
		[SIFT_NULL] = "",         [SIFT_BOOL] = " INTEGER", [SIFT_INT] = " INTEGER",
		[SIFT_UINT] = " INTEGER", [SIFT_HEX] = " INTEGER",  [SIFT_REAL] = " REAL",
		[SIFT_TEXT] = " TEXT",    [SIFT_BLOB] = " BLOB",    [SIFT_LIST] = " TEXT",
		[SIFT_OBJECT] = " TEXT",
	};

	return names[kind];
}

/* Prepares, and frees, the statement that @sql has built. */
static int prepare(struct sift_database *database, sqlite3_str *sql, sqlite3_stmt **statement,
                   struct sift_error *err)
{
	char *text = sqlite3_str_finish(sql);
	int rc = text ? sqlite3_prepare_v2(database->db, text, -1, statement, NULL) : SQLITE_NOMEM;

	sqlite3_free(text);
	return rc == SQLITE_OK ? 0 : text ? failure(database, err) : sift_no_memory(err);
}

static int create_table(struct sift_database *database, const struct sift_table *table,
                        struct sift_error *err)
{
	sqlite3_str *sql = sqlite3_str_new(database->db);
	sqlite3_stmt *statement;

	sqlite3_str_appendf(sql, "CREATE TABLE \"%w\" (", table->name);
	for (size_t i = 0; i < table->width; i++)
		sqlite3_str_appendf(sql, "%s\"%w\"%s%s", i ? ", " : "", table->columns[i].name,
		                    type_name(table->columns[i].kind),
		                    !i && table->keyed ? " PRIMARY KEY" : "");
	sqlite3_str_appendall(sql, ")");
	if (prepare(database, sql, &statement, err) < 0)
		return -1;
	sqlite3_step(statement);
	return sqlite3_finalize(statement) == SQLITE_OK ? 0 : failure(database, err);
}

struct sift_sink *sift_database_add_table(struct sift_database *database, const struct sift_table *table,
                                          struct sift_error *err)
{
	struct table_sink *sink = sift_alloc(1, sizeof *sink);
	sqlite3_str *sql;

	if (!sink)
		return sift_no_memory_null(err);
	*sink = (struct table_sink){ .sink = { table, put_row },
		                     .database = database,
		                     .next = database->sinks };
	database->sinks = sink;
	if (create_table(database, table, err) < 0)
		return NULL;
	sql = sqlite3_str_new(database->db);
	sqlite3_str_appendf(sql, "INSERT INTO \"%w\" VALUES (", table->name);
	for (size_t i = 0; i < table->width; i++)
		sqlite3_str_appendall(sql, i + 1 < table->width ? "?, " : "?)");
	return prepare(database, sql, &sink->insert, err) < 0 ? NULL : &sink->sink;
}

int sift_database_finish(struct sift_database *database, unsigned schema_version, struct sift_error *err)
{
	char sql[64];

	snprintf(sql, sizeof sql, "PRAGMA user_version = %u; COMMIT", schema_version);
	return sift_database_execute(database, sql, err);
}

void sift_database_close(struct sift_database *database)
{
	if (!database)
		return;
	while (database->sinks) {
		struct table_sink *sink = database->sinks;

		database->sinks = sink->next;
		sqlite3_finalize(sink->insert);
		sift_free(sink);
	}
	sqlite3_close(database->db);
	sift_writer_free(&database->scratch);
	sift_free(database);
}
