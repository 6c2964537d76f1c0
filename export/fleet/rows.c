/* Workers put by the rows of each recording, and the caller takes those in order. */
#include <strings.h>

#include "export/fleet/backlog.h"
#include "export/fleet/tables.h"

struct sift_fleet_rows {
	struct sift_fleet_tables *tables;
	const struct sift_request *requests;
	struct sift_value *cells;
	struct sift_tour tour;
	struct sift_arena arena;
};

/* Of one visit. */
struct part {
	struct sift_dataset dataset;
	struct sift_backlog backlog;
	struct sift_arena arena;
};

/* Takes the rows of a recording's own table, and keeps the wanted columns of the joint one but the first. */
struct picker {
	struct sift_sink sink;
	struct sift_backlog *backlog;
	uint32_t id;
	size_t count;
	size_t *picks; /* SIZE_MAX where the recording lacks the column */
	struct sift_value *cells;
};

static int pick(struct sift_sink *sink, const struct sift_value *cells, struct sift_error *err)
{
	struct picker *picker = sift_container(sink, struct picker, sink);

	for (size_t i = 0; i < picker->count; i++)
		picker->cells[i] = sift_if(picker->picks[i] != SIZE_MAX, cells[picker->picks[i]]);
	return sift_backlog_put(picker->backlog, picker->id, picker->cells, picker->count, err);
}

static size_t find_column(const struct sift_table *table, const char *name)
{
	for (size_t i = 0; i < table->width; i++)
		if (!strcasecmp(table->columns[i].name, name))
			return i;
	return SIZE_MAX;
}

/* False when out of memory. */
static bool make_request(const struct sift_fleet_rows *rows, struct part *part, const struct sift_table *own,
                         struct sift_request *request)
{
	size_t id = sift_fleet_table_id(rows->tables, own);
	const struct sift_table *joint;
	struct picker *picker;

	if (id == SIZE_MAX || !rows->requests[id].sink)
		return true;
	joint = rows->tables->dataset.tables.at[id].table;
	if (!(picker = sift_arena_new(&part->arena, *picker)))
		return false;
	*picker = (struct picker){ { own, .put = pick },
		                   &part->backlog,
		                   id,
		                   0,
		                   sift_arena_alloc(&part->arena, joint->width, sizeof *picker->picks),
		                   sift_arena_alloc(&part->arena, joint->width, sizeof *picker->cells) };
	if (!picker->picks || !picker->cells)
		return false;
	request->sink = &picker->sink;
	for (size_t i = 1; i < joint->width; i++) {
		size_t column = find_column(own, joint->columns[i].name);

		if (!sift_column_set_has(rows->requests[id].columns, i))
			continue;
		picker->picks[picker->count++] = column;
		request->columns |= column == SIZE_MAX ? 0 : UINT64_C(1) << sift_min(column, 63);
	}
	return true;
}

static int read_part(void *context, struct sift_visit *visit)
{
	const struct sift_fleet_rows *rows = context;
	struct part *part = visit->state;
	struct sift_dataset *dataset = &part->dataset;
	struct sift_request *requests;

	*dataset = (struct sift_dataset){ &visit->origin, .explains = rows->tables->dataset.explains };
	if (sift_dataset_open(dataset, &visit->err) < 0)
		return -1;
	if (!(requests = sift_arena_alloc(&part->arena, dataset->tables.len, sizeof *requests)))
		return sift_no_memory(&visit->err);
	for (size_t i = 0; i < dataset->tables.len; i++)
		if (!make_request(rows, part, dataset->tables.at[i].table, &requests[i]))
			return sift_no_memory(&visit->err);
	return sift_dataset_fill(dataset, requests, &visit->err);
}

static void free_part(void *state)
{
	struct part *part = state;

	sift_dataset_free(&part->dataset);
	sift_backlog_free(&part->backlog);
	sift_arena_free(&part->arena);
}

struct sift_fleet_rows *sift_fleet_rows_begin(struct sift_fleet_tables *tables,
                                              const struct sift_request *requests, struct sift_error *err)
{
	struct sift_fleet_rows *rows = sift_zalloc(1, sizeof *rows);
	size_t widest = 0;

	if (!rows)
		return sift_no_memory_null(err);
	sift_vec_each(entry, &tables->dataset.tables)
		widest = sift_max(widest, entry->table->width);
	rows->tables = tables;
	rows->tour = (struct sift_tour){ tables->fleet,    err, read_part, rows, sizeof(struct part),
		                         .free = free_part };
	rows->requests =
		sift_arena_copy(&rows->arena, requests, tables->dataset.tables.len * sizeof *requests);
	rows->cells = sift_arena_alloc(&rows->arena, widest + 1, sizeof *rows->cells);
	if (rows->requests && rows->cells)
		return rows;
	sift_fleet_rows_end(rows);
	return sift_no_memory_null(err);
}

int sift_fleet_rows_next(struct sift_fleet_rows *rows, size_t *id, struct sift_value **cells)
{
	struct sift_tour *tour = &rows->tour;
	struct part *part = tour->visit ? tour->visit->state : NULL;
	uint32_t table = 0;
	int rc;

	while (!(rc = part ? sift_backlog_next(&part->backlog, &table, tour->err) : 0)) {
		if ((rc = sift_tour_next(tour)) <= 0)
			return rc;
		part = tour->visit->state;
		rows->cells[0] = sift_string(tour->visit->member->tag.id);
	}
	for (size_t i = 1; rc > 0 && i < rows->tables->dataset.tables.at[table].table->width; i++)
		rows->cells[i] = sift_if(sift_column_set_has(rows->requests[table].columns, i),
		                         sift_backlog_take(&part->backlog));
	*id = table;
	*cells = rows->cells;
	return rc;
}

void sift_fleet_rows_end(struct sift_fleet_rows *rows)
{
	if (!rows)
		return;
	sift_tour_end(&rows->tour);
	sift_arena_free(&rows->arena);
	sift_free(rows);
}

int sift_tables_fill(struct sift_dataset *dataset, const struct sift_request *requests,
                     struct sift_error *err)
{
	struct sift_fleet_rows *rows;
	struct sift_value *cells;
	size_t id;
	int rc = -1;

	if (!dataset->many)
		return sift_dataset_fill(dataset, requests, err);
	rows = sift_fleet_rows_begin(dataset->many, requests, err);
	while (rows && (rc = sift_fleet_rows_next(rows, &id, &cells)) > 0 &&
	       (rc = requests[id].sink->put(requests[id].sink, cells, err)) == 0)
		continue;
	sift_fleet_rows_end(rows);
	return rc;
}
