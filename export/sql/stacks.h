/* The SQL function stack(), which makes folded text of a row of call_paths. */
#pragma once

#include "export/formats/sqlite.h"

/* All zeros is empty. */
struct sift_sql_stacks {
	bool has_many;                   /* the main database has the rows of many recordings */
	struct sift_frame_cache *caches; /* one for each recording */
	SIFT_VEC(const char *) names;
	struct sift_writer text;
	struct sift_arena arena;
};

/* Returns SQLite's code. */
int sift_sql_add_stack_function(sqlite3 *db, struct sift_sql_stacks *stacks);
/* Before the connection is closed. */
void sift_sql_stacks_free(struct sift_sql_stacks *stacks);
