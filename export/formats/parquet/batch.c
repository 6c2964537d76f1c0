#include "export/formats/parquet/batch.h"

#include <math.h>

#include "export/formats/batch.h"
#include "export/formats/json.h"

bool sift_parquet_batch_begin(struct sift_parquet_batch *batch, const struct sift_table *table, size_t rows)
{
	/* Columns that are a power of two apart would compete for one set of the cache. */
	size_t stride = rows + 72, cells = stride * table->width;

	if (!sift_vec_reserve(&batch->values, cells) || !sift_vec_reserve(&batch->is_present, cells))
		return false;
	memset(batch->is_present.at, true, cells);
	batch->rows = batch->bytes.len = batch->items.len = 0;
	batch->most_rows = rows;
	batch->stride = stride;
	return true;
}

/* A cell of any other kind becomes what SQL would cast it to. */
static uint64_t keep_text(struct sift_writer *bytes, const struct sift_value *cell)
{
	size_t first = bytes->len;

	if (cell->kind == SIFT_TEXT || cell->kind == SIFT_BLOB)
		sift_put(bytes, cell->len ? cell->text : "", cell->len);
	else if (sift_kind_is_integer(cell->kind))
		sift_put_signed(bytes, cell->i, 0);
	else
		sift_put_json(bytes, *cell);
	return sift_range(first, bytes->len - first);
}

static inline uint64_t keep(struct sift_parquet_batch *batch, enum sift_kind kind,
                            const struct sift_value *cell)
{
	return kind >= SIFT_BOOL && kind <= SIFT_REAL ? cell->u : keep_text(&batch->bytes, cell);
}

/* SQL has no NaN. */
static inline bool is_null(const struct sift_value *cell)
{
	return cell->kind == SIFT_NULL || (cell->kind == SIFT_REAL && isnan(cell->real));
}

static void keep_item(struct sift_parquet_batch *batch, enum sift_kind kind, struct sift_value cell)
{
	struct sift_parquet_item item = { .is_present = !is_null(&cell) };

	if (item.is_present)
		item.value = keep(batch, kind, &cell);
	batch->items.at[batch->items.len++] = item;
}

static bool keep_list(struct sift_parquet_batch *batch, const struct sift_column *column,
                      const struct sift_value *list)
{
	const struct sift_table *members = column->members;

	if (!sift_vec_reserve(&batch->items, batch->items.len + list->len * sift_parquet_leaf_count(column)))
		return false;
	for (uint32_t i = 0; i < list->len; i++) {
		if (!members)
			keep_item(batch, column->item_kind, list->items[i]);
		for (size_t m = 0; members && m < members->width; m++)
			keep_item(batch, members->columns[m].kind,
			          sift_member(list->items[i], members->columns[m].name));
	}
	return true;
}

bool sift_parquet_batch_add(struct sift_parquet_batch *batch, const struct sift_table *table,
                            const struct sift_value *cells)
{
	const struct sift_column *column = table->columns, *end = column + table->width;
	size_t at = batch->rows++, stride = batch->stride;
	uint64_t *values = batch->values.at;

	for (; column < end; column++, cells++, at += stride) {
		/* Most cells are integers. */
		if (sift_kind_is_integer(cells->kind) && sift_kind_is_integer(column->kind)) {
			values[at] = cells->u;
		} else if (is_null(cells)) {
			batch->is_present.at[at] = false;
		} else if (column->kind != SIFT_LIST) {
			values[at] = keep(batch, column->kind, cells);
		} else {
			values[at] = sift_range(batch->items.len, cells->len);
			if (!keep_list(batch, column, cells))
				return false;
		}
	}
	return !batch->bytes.error;
}

void sift_parquet_batch_free(struct sift_parquet_batch *batch)
{
	sift_vec_free(&batch->values);
	sift_vec_free(&batch->is_present);
	sift_writer_free(&batch->bytes);
	sift_vec_free(&batch->items);
	*batch = (struct sift_parquet_batch){ 0 };
}
