/*
 * A recording as a set of tables: those of the registry, and one for each of its tracepoints. Ids in them are
 * the same whichever tables a pass fills.
 */
#pragma once

#include "decode/analyses/tracepoints.h"
#include "export/schema/registry.h"

/* A bit for each column. As in SQLite, the last stands for all from there on. */
typedef uint64_t sift_column_set;

#define SIFT_ALL_COLUMNS UINT64_MAX

static inline bool sift_column_set_has(sift_column_set set, size_t column)
{
	return set >> sift_min(column, 63) & 1;
}

struct sift_dataset_table {
	const struct sift_table *table;
	const struct sift_analysis *analysis;
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_dataset {
	struct sift_origin *origin; /* NULL for just the tables that every recording has */
	bool explains;              /* as in struct sift_pass */

	SIFT_VEC(struct sift_dataset_table) tables; /* a table's id is its place here */
	struct sift_tracepoint_tables tracepoints;
	struct sift_fleet_tables *many; /* in place of an origin; see export/fleet/tables.h */
};

extern const struct sift_column sift_recording_id_column;

/* Opens the origin, and lists the tables. Free the dataset even after a failure. */
int sift_dataset_open(struct sift_dataset *dataset, struct sift_error *err);
void sift_dataset_free(struct sift_dataset *dataset);

/* Where the rows of a table are to go. The other columns may be left 0 or null. */
struct sift_request {
	struct sift_sink *sink; /* NULL if the table is not wanted */
	sift_column_set columns;
};

/* Fills tables in as few passes as can be. @requests has one for each id. */
int sift_dataset_fill(struct sift_dataset *dataset, const struct sift_request *requests,
                      struct sift_error *err);

/* Starts a @pass for just the table @id, for the caller to advance. Close it even after a failure. */
int sift_dataset_start(struct sift_dataset *dataset, const struct sift_request *requests, size_t id,
                       struct sift_pass *pass, struct sift_error *err);

/* Fails, with the nearest name or where to find them all. */
int sift_dataset_refuse_name(const struct sift_dataset *dataset, const char *name, struct sift_error *err);
