/*
 * The tables of a recording as SQLite virtual tables. The first time that a statement reads a long table, its
 * rows come straight from the recording (scan.h). One that is read again, as in the inner loop of a join, is
 * stored (store.h); and so are the short ones, whose rows are known only after a whole pass. Such a pass
 * stores all that the statement reads.
 */
#pragma once

#include "export/sql/store.h"

struct sift_virtual;

/*
 * Fills the empty database that @db calls @name with the tables and views of @dataset. When reading one
 * fails,
 * @err has the cause. Free *@tables after closing @db, even if this fails.
 */
int sift_virtual_create(struct sift_virtual **tables, sqlite3 *db, const char *name,
                        struct sift_dataset *dataset, struct sift_error *err);
/* Call it before each statement is prepared. */
void sift_virtual_next_statement(struct sift_virtual *tables);
/* NULL is fine. */
void sift_virtual_free(struct sift_virtual *tables);
