/* The SQL function utc(), which gives a trace time as a time of day. doc/sql.md describes it. */
#pragma once

#include "export/formats/sqlite.h"
#include "reader/base/intern.h"
#include "reader/base/vec.h"

struct sift_sql_clock {
	bool was_read, is_known;
	uint64_t offset_ns; /* from trace time to the time since 1970 */
};

/* The clocks that have been looked up. All zeros is empty. */
struct sift_sql_clocks {
	struct sift_intern queries;
	SIFT_VEC(struct sift_sql_clock) by_query;
};

/* Returns SQLite's code. @clocks must outlive @db. */
int sift_sql_add_utc_function(sqlite3 *db, struct sift_sql_clocks *clocks);
void sift_sql_clocks_free(struct sift_sql_clocks *clocks);
