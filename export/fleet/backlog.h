/* Rows that wait for their turn. All are put first, and then taken in order. */
#pragma once

#include "export/formats/batch.h"
#include "reader/base/spool.h"

/* All zeros is empty. */
struct sift_backlog {
	struct sift_spool spool;
	struct sift_batch scratch; /* a row as SQLite has it */
	struct sift_writer row;
	uint64_t taken, released; /* bytes of the spool */
};

/* Appends @count cells, and the number of the @table that they are a row of. Returns 0 or -1. */
int sift_backlog_put(struct sift_backlog *backlog, uint32_t table, const struct sift_value *cells,
                     size_t count, struct sift_error *err);
/* Moves on to the next row. Returns 1, 0 at the end, or -1. Then take each of its cells. */
int sift_backlog_next(struct sift_backlog *backlog, uint32_t *table, struct sift_error *err);
/* It is as batch.h has it. */
struct sift_value sift_backlog_take(struct sift_backlog *backlog);
void sift_backlog_free(struct sift_backlog *backlog);
