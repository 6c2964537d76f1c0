#include "export/sql/scan.h"

#include "export/fleet/tables.h"

/* How far reading can be ahead of the query. */
#define STEPS_AT_A_TIME 1024

struct sift_scan {
	struct sift_sink sink;
	struct sift_pass pass;
	struct sift_fleet_rows *of_many; /* in place of that */

	const struct sift_bounds *bounds;
	struct sift_batch rows; /* of the last steps */
	size_t next_cell;
	uint64_t row_count;
	struct sift_request requests[]; /* by table id */
};

/* Counts the row, and says whether it is wanted. */
static bool admits(struct sift_scan *scan, const struct sift_value *cells)
{
	scan->row_count++;
	sift_vec_each(bound, scan->bounds)
		if (!sift_bound_admits(bound, cells[bound->column]))
			return false;
	return true;
}

static int put_row(struct sift_sink *sink, const struct sift_value *cells, struct sift_error *err)
{
	struct sift_scan *scan = sift_container(sink, struct sift_scan, sink);

	if (!admits(scan, cells))
		return 0;
	if (!sift_batch_add(&scan->rows, cells, sink->table->width) ||
	    !sift_vec_push(&scan->rows.cells, sink->table->keyed ? cells[0] : sift_uint(scan->row_count)))
		return sift_no_memory(err);
	return 0;
}

static int next_of_many(struct sift_scan *scan, const struct sift_value **row)
{
	struct sift_value *cells;
	size_t id;
	int rc;

	while ((rc = sift_fleet_rows_next(scan->of_many, &id, &cells)) > 0 && !admits(scan, cells))
		continue;
	if (rc > 0) {
		cells[scan->sink.table->width] = sift_uint(scan->row_count);
		*row = cells;
	}
	return rc;
}

struct sift_scan *sift_scan_begin(struct sift_dataset *dataset, size_t id, sift_column_set columns,
                                  const struct sift_bounds *bounds, struct sift_error *err)
{
	struct sift_scan *scan = sift_zalloc(1, sizeof *scan + dataset->tables.len * sizeof *scan->requests);

	if (!scan)
		return sift_no_memory_null(err);
	scan->sink = (struct sift_sink){ dataset->tables.at[id].table, .put = put_row };
	scan->bounds = bounds;
	scan->requests[id] = (struct sift_request){ &scan->sink, columns };
	scan->pass.err = err;
	if (dataset->many)
		scan->of_many = sift_fleet_rows_begin(dataset->many, scan->requests, err);
	if (dataset->many ? scan->of_many != NULL
	                  : sift_dataset_start(dataset, scan->requests, id, &scan->pass, err) == 0)
		return scan;
	sift_scan_end(scan);
	return NULL;
}

static bool is_past_bounds(const struct sift_scan *scan)
{
	sift_vec_each(bound, scan->bounds)
		if (bound->most >= 0 && bound->most < INT64_MAX &&
		    sift_pass_floor(&scan->pass, &scan->sink.table->columns[bound->column]) >
		            (uint64_t)bound->most)
			return true;
	return false;
}

int sift_scan_next(struct sift_scan *scan, const struct sift_value **row)
{
	if (scan->of_many)
		return next_of_many(scan, row);
	if (scan->next_cell == scan->rows.cells.len) {
		sift_batch_clear(&scan->rows);
		scan->next_cell = 0;
	}
	while (!scan->rows.cells.len) {
		if (scan->pass.ended || is_past_bounds(scan))
			return 0;
		if (sift_pass_advance(&scan->pass, STEPS_AT_A_TIME) < 0)
			return -1;
	}
	*row = scan->rows.cells.at + scan->next_cell;
	scan->next_cell += scan->sink.table->width + 1;
	return 1;
}

void sift_scan_end(struct sift_scan *scan)
{
	if (!scan)
		return;
	sift_fleet_rows_end(scan->of_many);
	sift_pass_close(&scan->pass, scan->pass.err->code ? -1 : 0);
	sift_batch_free(&scan->rows);
	sift_free(scan);
}
