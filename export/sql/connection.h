/* A connection to SQLite on which recordings and exported databases can be read, and not changed. */
#pragma once

#include "export/sql/scope.h"
#include "export/sql/virtual.h"
#include "export/sql/why.h"

/* What messages call the database `temp`. */
#define SIFT_STORE_NAME "a temporary table in $TMPDIR"

#define SIFT_SQL_READ_ONLY \
	"a query cannot change a recording or a database; CREATE TEMP TABLE or VIEW keeps a result"

/* It and its strings must outlive the connection. */
struct sift_sql_input {
	const char *name;             /* that queries know it by */
	const char *path;             /* of a database; only for messages if there is a dataset */
	struct sift_dataset *dataset; /* of a recording; else NULL */
};

struct sift_attachment {
	struct sift_sql_input input;
	struct sift_virtual *tables; /* NULL for a database */
	bool is_unsound;             /* a database, which says that its recording was not complete */
};

/* Starts with: struct sift_connection connection = { .err = ... }. That gets the cause of any failure. */
struct sift_connection {
	struct sift_error *err;

	sqlite3 *db;
	SIFT_VEC(struct sift_attachment) attached;
	struct sift_sql_scopes scopes;
	struct sift_sql_why why;
	const char *refusal; /* why the last statement was not allowed; or NULL */
};

/* Whether @path is a regular file that starts as an SQLite database does. */
bool sift_is_database(const char *path);

/* The first must be named "main". Returns 0 or -1. */
int sift_connection_attach(struct sift_connection *connection, struct sift_sql_input input);
/* Prepares the first statement of @sql as sqlite3_prepare_v2() does. From now on, only temporary tables can
 * change. */
int sift_connection_prepare(struct sift_connection *connection, const char *sql, sqlite3_stmt **statement,
                            const char **rest);
/* Finalize its statements first. */
void sift_connection_close(struct sift_connection *connection);
