/* SQL's REGEXP operator. doc/sql.md describes it. */
#pragma once

#include "export/formats/sqlite.h"

/* Returns SQLite's code. */
int sift_sql_add_regexp_function(sqlite3 *db);
