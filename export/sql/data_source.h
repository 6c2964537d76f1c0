/* The SQL functions that decode a sample's data_src, such as mem_level(). doc/sql.md describes them. */
#pragma once

#include "export/formats/sqlite.h"

/* Returns SQLite's code. */
int sift_sql_add_data_source_functions(sqlite3 *db);
