/* Runs the statements of a script in turn, and gives their results as tables. */
#pragma once

#include "export/sql/connection.h"

/* Set the members before the first blank line, and leave the rest zero. Errors go to the connection's. */
struct sift_sql_script {
	struct sift_connection *connection;
	const char *name; /* for messages */
	const char *text;
	bool wants_one_result;

	const struct sift_table *table; /* of the result at hand; it lives as long as the script */
	const char *start, *end;        /* of its statement */
	sqlite3_stmt *statement;
	int state; /* what stepping it last gave */
	struct sift_value *cells;
	struct sift_arena arena;
};

/* Runs statements until one has a result, even with no rows. Returns 1, 0 at the end, or -1. */
int sift_sql_script_next(struct sift_sql_script *script);
/* Puts all rows of that result. */
int sift_sql_script_put(struct sift_sql_script *script, struct sift_sink *sink);
void sift_sql_script_free(struct sift_sql_script *script);
