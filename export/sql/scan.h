/* The rows of one table, straight from a pass over a recording that goes no further than they are asked for.
 */
#pragma once

#include "export/sql/search.h"

struct sift_scan;

/* @bounds must outlive it. NULL on failure. */
struct sift_scan *sift_scan_begin(struct sift_dataset *dataset, size_t id, sift_column_set columns,
                                  const struct sift_bounds *bounds, struct sift_error *err);
/*
 * Points *@row to the next row's cells, which last until the next call. One more follows them: the row's
 * number in the whole table, or its key. Returns 1, 0 at the end, or -1.
 */
int sift_scan_next(struct sift_scan *scan, const struct sift_value **row);
/* NULL is fine. */
void sift_scan_end(struct sift_scan *scan);
