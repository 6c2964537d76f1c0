/*
 * Many recordings as one dataset. Each table has the rows of all, in their order, and begins with the column
 * recording_id. A tracepoint's has every field that it has in any of them.
 */
#pragma once

#include "export/fleet/fleet.h"
#include "export/schema/dataset.h"

/* Set the fleet and the dataset's `explains`, and leave the rest zero. It must not move. */
struct sift_fleet_tables {
	struct sift_fleet *fleet;
	struct sift_dataset dataset; /* its `many` leads here */

	SIFT_VEC(struct sift_joint_table *) joint; /* by id */
	struct sift_arena arena;
};

/* Opens each recording, which settles which are left out, and lists the tables. Always free them. */
int sift_fleet_tables_open(struct sift_fleet_tables *tables, struct sift_error *err);
void sift_fleet_tables_free(struct sift_fleet_tables *tables);
/* The id of the table that has the rows of @own, a single recording's; SIZE_MAX if none does. */
size_t sift_fleet_table_id(const struct sift_fleet_tables *tables, const struct sift_table *own);

/* The rows of some tables, as they come. Their cells are as batch.h has them. */
struct sift_fleet_rows;

/* @requests has one for each id, and is copied; no sink is called. NULL on failure. */
struct sift_fleet_rows *sift_fleet_rows_begin(struct sift_fleet_tables *tables,
                                              const struct sift_request *requests, struct sift_error *err);
/* Gives the next row and its table's id. It lasts until the next call, and has room for one more cell.
 * Returns 1, 0 at the end, or -1. */
int sift_fleet_rows_next(struct sift_fleet_rows *rows, size_t *id, struct sift_value **cells);
/* NULL is fine. */
void sift_fleet_rows_end(struct sift_fleet_rows *rows);

/* As sift_dataset_fill(), for a dataset of one recording or of many. */
int sift_tables_fill(struct sift_dataset *dataset, const struct sift_request *requests,
                     struct sift_error *err);
