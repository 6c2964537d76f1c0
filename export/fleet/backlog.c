#include "export/fleet/backlog.h"

int sift_backlog_put(struct sift_backlog *backlog, uint32_t table, const struct sift_value *cells,
                     size_t count, struct sift_error *err)
{
	struct sift_writer *w = &backlog->row;

	sift_batch_clear(&backlog->scratch);
	if (!sift_batch_add(&backlog->scratch, cells, count))
		return sift_no_memory(err);
	w->len = 0;
	sift_put(w, &table, sizeof table);
	sift_vec_each(cell, &backlog->scratch.cells) {
		sift_put_char(w, (char)cell->kind);
		if (cell->kind >= SIFT_TEXT) {
			sift_put(w, &cell->len, sizeof cell->len);
			sift_put(w, cell->text, cell->len);
		} else if (cell->kind != SIFT_NULL) {
			sift_put(w, &cell->u, sizeof cell->u);
		}
	}
	return w->error ? sift_no_memory(err) : sift_spool_add(&backlog->spool, w->at, w->len, err);
}

static const char *take_bytes(struct sift_backlog *backlog, size_t size)
{
	backlog->taken += size;
	return (const char *)backlog->spool.at + backlog->taken - size;
}

int sift_backlog_next(struct sift_backlog *backlog, uint32_t *table, struct sift_error *err)
{
	if (backlog->taken == backlog->spool.len)
		return 0;
	if (!backlog->taken && sift_spool_seal(&backlog->spool, err) < 0)
		return -1;
	if (backlog->taken - backlog->released > 4 * SIFT_MIB) {
		sift_spool_release(&backlog->spool);
		backlog->released = backlog->taken;
	}
	memcpy(table, take_bytes(backlog, sizeof *table), sizeof *table);
	return 1;
}

struct sift_value sift_backlog_take(struct sift_backlog *backlog)
{
	struct sift_value cell = { .kind = (uint8_t)*take_bytes(backlog, 1), .u = 0 };

	if (cell.kind >= SIFT_TEXT) {
		memcpy(&cell.len, take_bytes(backlog, sizeof cell.len), sizeof cell.len);
		cell.text = take_bytes(backlog, cell.len);
	} else if (cell.kind != SIFT_NULL) {
		memcpy(&cell.u, take_bytes(backlog, sizeof cell.u), sizeof cell.u);
	}
	return cell;
}

void sift_backlog_free(struct sift_backlog *backlog)
{
	sift_spool_free(&backlog->spool);
	sift_batch_free(&backlog->scratch);
	sift_writer_free(&backlog->row);
}
