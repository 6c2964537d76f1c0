/* why(tid, start_ns, dur_ns [, database]): a table-valued function with the causes of any window. */
#pragma once

#include "export/fleet/fleet.h"
#include "export/formats/sqlite.h"
#include "offcpu/why/explanation.h"

/* Starts as { database, origin }, which must outlive it. It is read once, for the first window asked of it.
 */
struct sift_explained_recording {
	const char *database;
	struct sift_origin *origin;
	struct sift_pass pass;
	struct sift_explainer *explainer; /* NULL until it has been read */
};

/* Before any query, set the members before the first blank line. Leave the rest zero. */
struct sift_sql_why {
	struct sift_error *err;                               /* gets the cause of any failure */
	SIFT_VEC(struct sift_explained_recording) recordings; /* the first is the default */
	const struct sift_fleet *fleet; /* if the main database has many, which go by their ids */

	sqlite3_vtab table;
	struct sift_explained_recording member; /* of those, only the one that was asked for last is open */
	struct sift_origin member_origin;
	struct sift_map opened; /* the members that have given their warnings */
	struct sift_tree tree;
};

/* Returns SQLite's code. */
int sift_sql_add_why_function(sqlite3 *db, struct sift_sql_why *why);
/* Call it after closing the connection. */
void sift_sql_why_free(struct sift_sql_why *why);
