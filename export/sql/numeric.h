/* The SQL functions percentile(), median(), stddev() and overlap(). doc/sql.md describes them. */
#pragma once

#include "export/formats/sqlite.h"

/* Returns SQLite's code. */
int sift_sql_add_numeric_functions(sqlite3 *db);
