/* What all users of SQLite share: its types and errors in our terms. */
#pragma once

#include <sqlite3.h>

#include "decode/pass/table.h"
#include "export/formats/batch.h"

/* Before 3.38, an error has no exact place, and a plan is made with less knowledge. */
#if SQLITE_VERSION_NUMBER < 3038000
#define sqlite3_error_offset(db) ((void)(db), -1)
#define sqlite3_vtab_distinct(info) 0
#define sqlite3_vtab_in(info, term, handle) 0
#define sqlite3_vtab_rhs_value(info, term, value) ((void)(value), SQLITE_NOTFOUND)
#endif

/* The declared type of a column. That of an address is an integer's too, but tells how to show it. */
const char *sift_sqlite_type(enum sift_kind kind);
/* The CREATE TABLE for the columns of @table, and then any that @more lists. NULL when out of memory. */
char *sift_sqlite_definition(const char *name, const struct sift_table *table, const char *more);

/* Declares those as a virtual table's. Returns SQLite's code. */
int sift_sqlite_declare(sqlite3 *db, const struct sift_table *table, const char *more);
/* @cell is as a batch keeps it. */
void sift_sqlite_result(sqlite3_context *result, struct sift_value cell);

/* These free @sql, which is NULL if it could not be allocated, and return SQLite's code. */
int sift_sqlite_prepare(sqlite3 *db, char *sql, sqlite3_stmt **statement);
int sift_sqlite_execute(sqlite3 *db, char *sql);

/* Makes an error of the code @rc, such as "cannot VERB NAME: why". Returns -1. */
int sift_sqlite_fail(sqlite3 *db, int rc, const char *verb, const char *name, struct sift_error *err);

/* Sets *@cell to @value, which it borrows from. False when out of memory. */
bool sift_sqlite_cell(sqlite3_value *value, struct sift_value *cell);
/* Null unless @value is a number, or text that is one. */
struct sift_value sift_sqlite_number(sqlite3_value *value);
/* The same, with a real such as 1.5e9 rounded. Null if that does not fit 64 bits. */
struct sift_value sift_sqlite_integer(sqlite3_value *value);
