/* Which recording a call of stack() or utc() means, and what has been looked up in that. */
#pragma once

#include "export/formats/sqlite.h"
#include "reader/base/intern.h"
#include "reader/base/keyed.h"

struct sift_sql_scope {
	struct sift_sql_owner {
		const char *database, *recording; /* the latter is NULL if none was named */
	} owner;

	sqlite3_stmt *find_frame;
	struct sift_map frames; /* by call_path_id */
	bool clock_was_read, has_clock;
	uint64_t clock_offset_ns; /* from trace time to the time since 1970 */
};

/* The user data of both functions. All zeros is empty. */
struct sift_sql_scopes {
	bool has_many; /* the main database has the rows of many recordings */
	struct sift_intern owner_names;
	struct sift_keyed all;

	/* For stack(). */
	struct sift_arena frames;
	size_t frames_kept;
	SIFT_VEC(const char *) names;
	struct sift_writer text;
};

/*
 * That of the arguments (X [, RECORDING_ID] [, DATABASE]). The second of two is a recording only if it
 * @may_be_recording, and names no database. NULL if any is null, or after an error, which it sets.
 */
struct sift_sql_scope *sift_sql_scope_of(sqlite3_context *context, int count, sqlite3_value **arguments,
                                         bool may_be_recording);
/* Before the connection is closed. */
void sift_sql_scopes_free(struct sift_sql_scopes *scopes);
