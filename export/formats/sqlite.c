#include "export/formats/sqlite.h"

#include <math.h>

const char *sift_sqlite_type(enum sift_kind kind)
{
	static const char *const names[] = {
		[SIFT_NULL] = "",        [SIFT_BOOL] = "INTEGER", [SIFT_INT] = "INTEGER",
		[SIFT_UINT] = "INTEGER", [SIFT_HEX] = "HEXINT",   [SIFT_REAL] = "REAL",
		[SIFT_TEXT] = "TEXT",    [SIFT_BLOB] = "BLOB",    [SIFT_LIST] = "TEXT",
		[SIFT_OBJECT] = "TEXT",
	};

	return names[kind];
}

char *sift_sqlite_definition(const char *name, const struct sift_table *table, const char *more)
{
	sqlite3_str *sql = sqlite3_str_new(NULL);

	sqlite3_str_appendf(sql, "CREATE TABLE \"%w\" (", name);
	for (size_t i = 0; i < table->width; i++) {
		const char *type = sift_sqlite_type(table->columns[i].kind);

		sqlite3_str_appendf(sql, "%s\"%w\"%s%s%s", i ? ", " : "", table->columns[i].name,
		                    *type ? " " : "", type,
		                    !i && table->keyed   ? " PRIMARY KEY"
		                    : table->mostly_zero ? " DEFAULT 0"
		                                         : "");
	}
	sqlite3_str_appendf(sql, "%s)", more);
	return sqlite3_str_finish(sql);
}

int sift_sqlite_declare(sqlite3 *db, const struct sift_table *table, const char *more)
{
	char *text = sift_sqlite_definition("x", table, more);
	int rc = text ? sqlite3_declare_vtab(db, text) : SQLITE_NOMEM;

	sqlite3_free(text);
	return rc ? rc : sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS);
}

void sift_sqlite_result(sqlite3_context *result, struct sift_value cell)
{
	if (sift_kind_is_integer(cell.kind))
		sqlite3_result_int64(result, cell.i);
	else if (cell.kind == SIFT_TEXT)
		sqlite3_result_text(result, cell.text, cell.len, SQLITE_TRANSIENT);
	else if (cell.kind == SIFT_BLOB)
		sqlite3_result_blob(result, cell.blob, cell.len, SQLITE_TRANSIENT);
	else if (cell.kind == SIFT_REAL)
		sqlite3_result_double(result, cell.real);
}

int sift_sqlite_prepare(sqlite3 *db, char *sql, sqlite3_stmt **statement)
{
	int rc = sql ? sqlite3_prepare_v2(db, sql, -1, statement, NULL) : SQLITE_NOMEM;

	sqlite3_free(sql);
	return rc;
}

int sift_sqlite_execute(sqlite3 *db, char *sql)
{
	int rc = sql ? sqlite3_exec(db, sql, NULL, NULL, NULL) : SQLITE_NOMEM;

	sqlite3_free(sql);
	return rc;
}

int sift_sqlite_fail(sqlite3 *db, int rc, const char *verb, const char *name, struct sift_error *err)
{
	int error = rc == SQLITE_IOERR || rc == SQLITE_CANTOPEN ? sqlite3_system_errno(db) : 0;

	if (rc == SQLITE_NOMEM)
		return sift_no_memory(err);
	/* A commit that fails leaves the cause only with the file. */
	if (rc == SQLITE_IOERR && !error)
		sqlite3_file_control(db, "main", SQLITE_FCNTL_LAST_ERRNO, &error);
	return sift_fail(err, SIFT_IO, "cannot %s %s: %s", verb, name,
	                 error ? strerror(error) : sqlite3_errmsg(db));
}

bool sift_sqlite_cell(sqlite3_value *value, struct sift_value *cell)
{
	switch (sqlite3_value_type(value)) {
	case SQLITE_INTEGER:
		*cell = sift_int(sqlite3_value_int64(value));
		return true;
	case SQLITE_FLOAT:
		*cell = sift_real(sqlite3_value_double(value));
		return true;
	case SQLITE_TEXT:
		*cell = (struct sift_value){ SIFT_TEXT, .blob = sqlite3_value_text(value) };
		break;
	case SQLITE_BLOB:
		*cell = (struct sift_value){ SIFT_BLOB, .blob = sqlite3_value_blob(value) };
		break;
	default:
		*cell = sift_null();
		return true;
	}
	cell->len = sqlite3_value_bytes(value);
	if (!cell->len)
		cell->text = "";
	return cell->text;
}

struct sift_value sift_sqlite_number(sqlite3_value *value)
{
	int type = sqlite3_value_numeric_type(value);

	return type == SQLITE_INTEGER ? sift_int(sqlite3_value_int64(value))
	                              : sift_if(type == SQLITE_FLOAT, sift_real(sqlite3_value_double(value)));
}

struct sift_value sift_sqlite_integer(sqlite3_value *value)
{
	struct sift_value number = sift_sqlite_number(value);

	return number.kind == SIFT_REAL ? sift_if(fabs(number.real) < 0x1p63, sift_int(llround(number.real)))
	                                : number;
}
