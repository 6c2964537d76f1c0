/* Tables of a recording, kept so that they can be searched again and again. Only the wanted columns are kept.
 */
#pragma once

#include "export/sql/search.h"
#include "reader/base/spool.h"

/* A row has a word for each cell, and then a byte for each one's kind. The word of a text says where that is.
 */
struct sift_stored {
	const struct sift_table *table;
	sift_column_set columns;
	size_t width, row_size;
	uint32_t count;
	uint16_t *places; /* by column: of its cell in a row */
	struct sift_spool rows, texts;
};

/* Starts with: struct sift_table_store store = { .dataset = ... }. */
struct sift_table_store {
	struct sift_dataset *dataset;
	SIFT_VEC(struct sift_stored *)
	by_id; /* the latest copy of each table; it may be shorter, or have NULL */
	SIFT_VEC(struct sift_stored *) all;
	struct sift_batch scratch;
	struct sift_arena arena;
};

/* The copy of the table @id, if there is one with these @columns. It lasts as long as the store. */
static inline const struct sift_stored *sift_table_store_find(const struct sift_table_store *store, size_t id,
                                                              sift_column_set columns)
{
	const struct sift_stored *stored = id < store->by_id.len ? store->by_id.at[id] : NULL;

	return stored && !(columns & ~stored->columns) ? stored : NULL;
}

/* Stores tables in one pass. @wanted has the columns of each by its id, which are none for most. */
int sift_table_store_fill(struct sift_table_store *store, const sift_column_set *wanted,
                          struct sift_error *err);
void sift_table_store_free(struct sift_table_store *store);

/* As a batch would have it. The column must be one that is kept. */
static inline struct sift_value sift_stored_cell(const struct sift_stored *stored, uint32_t row,
                                                 size_t column)
{
	const uint64_t *words = (const uint64_t *)(stored->rows.at + row * stored->row_size);
	size_t place = stored->places[column];
	struct sift_value cell = { ((const uint8_t *)(words + stored->width))[place], .u = words[place] };

	if (cell.kind >= SIFT_TEXT) {
		memcpy(&cell.len, stored->texts.at + cell.u, sizeof cell.len);
		cell.blob = stored->texts.at + cell.u + sizeof cell.len;
	}
	return cell;
}

/* Call it with a count of the rows that were visited, so that a long table is never all in memory. */
static inline void sift_stored_relax(const struct sift_stored *stored, uint32_t visits)
{
	if (visits % (1 << 19))
		return;
	sift_spool_release(&stored->rows);
	sift_spool_release(&stored->texts);
}
