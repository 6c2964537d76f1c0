/* why(tid, start_ns, dur_ns [, database]): a table-valued function with the causes of any window. */
#pragma once

#include "export/fleet/fleet.h"
#include "export/formats/sqlite.h"
#include "offcpu/why/explanation.h"

/* Set `err`, which gets the cause of any failure, and leave the rest zero. */
struct sift_sql_why {
	struct sift_error *err;

	sqlite3_vtab table;
	struct sift_explained_recording *first;
	/* If the main database has many, they go by their ids. Only the one that was asked for last is open.
	 */
	const struct sift_fleet *fleet;
	struct sift_explained_recording *member;
	struct sift_origin member_origin;
	struct sift_map opened; /* the members that have given their warnings */
	struct sift_tree tree;
	struct sift_arena arena;
};

/* Returns SQLite's code. */
int sift_sql_add_why_function(sqlite3 *db, struct sift_sql_why *why);
/*
 * Offers it a recording, which is read once, for the first window that is asked of it. The first to be
 * offered is the default. Both arguments must outlive @why. Returns 0 or -1.
 */
int sift_sql_why_offer(struct sift_sql_why *why, const char *database, struct sift_origin *origin);
/* Call it after closing the connection. */
void sift_sql_why_free(struct sift_sql_why *why);
