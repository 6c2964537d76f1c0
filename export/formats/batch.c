#include "export/formats/batch.h"

#include "export/formats/json.h"
#include "export/formats/unicode.h"

/* Makes @cell own its bytes. */
static bool keep(struct sift_batch *batch, struct sift_value *cell)
{
	if (cell->kind == SIFT_TEXT ? !sift_utf8_is_valid(sift_value_text(*cell)) : cell->kind != SIFT_BLOB) {
		batch->scratch.len = 0;
		if (cell->kind == SIFT_TEXT)
			sift_put_utf8(&batch->scratch, sift_value_text(*cell));
		else
			sift_put_json(&batch->scratch, *cell);
		if (batch->scratch.error)
			return false;
		*cell = sift_text_value(sift_writer_text(&batch->scratch));
	}
	cell->text = cell->len ? sift_arena_copy(&batch->bytes, cell->text, cell->len) : "";
	return cell->text;
}

bool sift_batch_add(struct sift_batch *batch, const struct sift_value *cells, size_t width)
{
	struct sift_value *row;

	if (!sift_vec_reserve(&batch->cells, batch->cells.len + width))
		return false;
	row = batch->cells.at + batch->cells.len;
	for (size_t i = 0; i < width; i++) {
		row[i] = cells[i];
		if (cells[i].kind >= SIFT_TEXT && !keep(batch, &row[i]))
			return false;
	}
	batch->cells.len += width;
	return true;
}

void sift_batch_clear(struct sift_batch *batch)
{
	batch->cells.len = 0;
	sift_arena_reset(&batch->bytes);
}

void sift_batch_free(struct sift_batch *batch)
{
	sift_vec_free(&batch->cells);
	sift_arena_free(&batch->bytes);
	sift_writer_free(&batch->scratch);
}
