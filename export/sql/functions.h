/* The functions that SQL gains. doc/sql.md describes them. */
#pragma once

#include "export/sql/scope.h"

/* Returns SQLite's code. */
int sift_sql_add_functions(sqlite3 *db, struct sift_sql_scopes *scopes);

/* What that adds. An aggregate has one function for each row, and one for its result. */
typedef void sift_sql_function(sqlite3_context *context, int count, sqlite3_value **arguments);
typedef void sift_sql_finisher(sqlite3_context *context);

sift_sql_function sift_sql_overlap, sift_sql_regexp, sift_sql_stack, sift_sql_utc;
sift_sql_function sift_sql_keep_value, sift_sql_add_to_stddev;
sift_sql_finisher sift_sql_finish_percentile, sift_sql_finish_median, sift_sql_finish_stddev;
