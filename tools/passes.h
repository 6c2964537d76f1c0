/* What `export` and `sql` share: a recording as the origin of tables, opened anew for each pass over it. */
#pragma once

#include "export/schema/dataset.h"
#include "tools/profiling.h"

/* All zeros is closed. */
struct sift_passes {
	struct sift_origin origin;
	struct sift_session *session;
	const char *path;
	struct sift_recording *recording; /* of the first pass; it lives as long as the session */
	struct sift_filter filter;        /* the session's, with this recording's times */
	struct sift_schema schema;
	struct sift_pass *unused;    /* the first, until it is begun */
	struct sift_health findings; /* of a later pass that came to the end */
	bool explains_tables; /* set it to warn of a table that is read, and cannot have all its rows */
	bool explained[SIFT_FIXED_TABLES];
	bool has_trace, warned_of_code, warned_of_switches, warned_of_filters;
};

/*
 * Opens the recording at @path, or the one that -i names if that is NULL. A stream lasts for just one pass,
 * unless the session has kept it. Close it even after a failure.
 */
int sift_passes_open(struct sift_passes *passes, struct sift_session *session, const char *path);
void sift_passes_close(struct sift_passes *passes);

/* For a command's `suits`. */
bool sift_has_rows(const struct sift_header *header);
