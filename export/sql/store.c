#include "export/sql/store.h"

#include "export/fleet/tables.h"

#define MOST_RECENT_TEXTS 4096
#define LONGEST_RECENT_TEXT 256

/* Takes whole rows, and keeps some of their columns. */
struct sift_table_copy {
	struct sift_stored stored;
	struct sift_sink sink;
	size_t id; /* of the table */
	struct sift_batch scratch;
	uint16_t *picks; /* the column of each cell */
	uint64_t *row;
	struct sift_intern recent;  /* texts, most of which come again and again */
	SIFT_VEC(uint64_t) offsets; /* of those, by id */
};

static int add_text(struct sift_table_copy *copy, struct sift_value *cell, struct sift_error *err)
{
	struct sift_spool *texts = &copy->stored.texts;
	struct sift_value text;

	sift_batch_clear(&copy->scratch);
	if (!sift_batch_add(&copy->scratch, cell, 1))
		return sift_no_memory(err);
	text = *copy->scratch.cells.at;
	*cell = (struct sift_value){ text.kind, .u = texts->len };
	return sift_spool_add(texts, &text.len, sizeof text.len, err) < 0
	               ? -1
	               : sift_spool_add(texts, text.blob, text.len, err);
}

static void forget_texts(struct sift_table_copy *copy)
{
	sift_intern_free(&copy->recent);
	sift_vec_free(&copy->offsets);
}

static int keep_text(struct sift_table_copy *copy, struct sift_value *cell, struct sift_error *err)
{
	const struct sift_interned *text;

	if (cell->kind != SIFT_TEXT || cell->len > LONGEST_RECENT_TEXT)
		return add_text(copy, cell, err);
	if (copy->offsets.len == MOST_RECENT_TEXTS)
		forget_texts(copy);
	if (!(text = sift_intern(&copy->recent, cell->text, cell->len)))
		return sift_no_memory(err);
	if (text->id < copy->offsets.len) {
		cell->u = copy->offsets.at[text->id];
		return 0;
	}
	if (add_text(copy, cell, err) < 0)
		return -1;
	return sift_vec_push(&copy->offsets, cell->u) ? 0 : sift_no_memory(err);
}

static int put_row(struct sift_sink *sink, const struct sift_value *cells, struct sift_error *err)
{
	struct sift_table_copy *copy = sift_container(sink, struct sift_table_copy, sink);
	struct sift_stored *stored = &copy->stored;
	uint8_t *kinds = (uint8_t *)(copy->row + stored->width);

	if (stored->count == UINT32_MAX)
		return sift_fail(err, SIFT_WRONG_INPUT,
		                 "%s has over 4 billion rows, too many to join; choose a part with --time",
		                 sink->table->name);
	for (size_t i = 0; i < stored->width; i++) {
		struct sift_value cell = cells[copy->picks[i]];

		if (cell.kind >= SIFT_TEXT && keep_text(copy, &cell, err) < 0)
			return -1;
		copy->row[i] = cell.u;
		kinds[i] = cell.kind;
	}
	stored->count++;
	memcpy((uint8_t *)copy->row + stored->row_size - sizeof stored->count, &stored->count,
	       sizeof stored->count);
	return sift_spool_add(&stored->rows, copy->row, stored->row_size, err);
}

/* NULL when out of memory. */
static struct sift_sink *begin_copy(struct sift_table_store *store, size_t id, sift_column_set columns)
{
	const struct sift_table *table = store->dataset->tables.at[id].table;
	struct sift_table_copy *copy = sift_arena_new(&store->arena, *copy);
	struct sift_stored *stored = copy ? &copy->stored : NULL;

	if (!copy || !sift_vec_push(&store->all, copy) ||
	    !(copy->picks = sift_arena_alloc(&store->arena, table->width, sizeof *copy->picks)) ||
	    !(stored->places = sift_arena_alloc(&store->arena, table->width, sizeof *stored->places)))
		return NULL;
	for (size_t i = 0; i < table->width; i++) {
		if (sift_column_set_has(columns, i)) {
			stored->places[i] = stored->width;
			copy->picks[stored->width++] = i;
		}
	}
	stored->table = table;
	stored->columns = columns;
	stored->row_size =
		(stored->width + (stored->width + sizeof stored->count + 7) / 8) * sizeof *copy->row;
	copy->sink = (struct sift_sink){ table, .put = put_row };
	copy->id = id;
	return (copy->row = sift_arena_alloc(&store->arena, 1, stored->row_size)) ? &copy->sink : NULL;
}

int sift_table_store_fill(struct sift_table_store *store, struct sift_request *requests,
                          struct sift_error *err)
{
	struct sift_dataset *dataset = store->dataset;
	size_t first = store->all.len;

	if (!sift_vec_extend(&store->by_id, dataset->tables.len))
		return sift_no_memory(err);
	for (size_t id = 0; id < dataset->tables.len; id++) {
		requests[id].sink = NULL;
		if (requests[id].columns &&
		    !(requests[id].sink = begin_copy(store, id, requests[id].columns)))
			return sift_no_memory(err);
	}
	if (sift_tables_fill(dataset, requests, err) < 0)
		return -1;
	for (size_t i = first; i < store->all.len; i++) {
		struct sift_stored *stored = &store->all.at[i]->stored;

		if (sift_spool_seal(&stored->rows, err) < 0 || sift_spool_seal(&stored->texts, err) < 0)
			return -1;
		store->by_id.at[store->all.at[i]->id] = stored;
	}
	return 0;
}

void sift_table_store_free(struct sift_table_store *store)
{
	sift_vec_each(copy, &store->all) {
		forget_texts(*copy);
		sift_batch_free(&(*copy)->scratch);
		sift_spool_free(&(*copy)->stored.rows);
		sift_spool_free(&(*copy)->stored.texts);
	}
	sift_vec_free(&store->all);
	sift_vec_free(&store->by_id);
	sift_arena_free(&store->arena);
}
