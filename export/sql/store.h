/* Tables of a recording, kept so that they can be searched again and again. Only the wanted columns are kept.
 */
#pragma once

#include "export/sql/search.h"
#include "reader/base/spool.h"

/*
 * A row has a word for each cell, then a byte for each one's kind, and ends with its number in the table. The
 * word of a text says where that is.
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
	/* The latest copy of each table; it may be shorter, or have NULL. */
	SIFT_VEC(struct sift_stored *) by_id;
	SIFT_VEC(struct sift_table_copy *) all;
	struct sift_arena arena;
};

/* The copy of the table @id, if there is one with these @columns. It lasts as long as the store. */
static inline const struct sift_stored *sift_table_store_find(const struct sift_table_store *store, size_t id,
                                                              sift_column_set columns)
{
	const struct sift_stored *stored = id < store->by_id.len ? store->by_id.at[id] : NULL;

	return stored && !(columns & ~stored->columns) ? stored : NULL;
}

/* Stores tables in one pass. @requests has the columns of each by its id, or none; this sets their sinks. */
int sift_table_store_fill(struct sift_table_store *store, struct sift_request *requests,
                          struct sift_error *err);
void sift_table_store_free(struct sift_table_store *store);

static inline const uint8_t *sift_stored_row(const struct sift_stored *stored, uint32_t row)
{
	return stored->rows.at + row * stored->row_size;
}

/* From 1. */
static inline uint32_t sift_stored_number(const struct sift_stored *stored, uint32_t row)
{
	uint32_t number;

	memcpy(&number, sift_stored_row(stored, row) + stored->row_size - sizeof number, sizeof number);
	return number;
}

/* As a batch would have it. The column must be one that is kept. */
static inline struct sift_value sift_stored_cell(const struct sift_stored *stored, uint32_t row,
                                                 size_t column)
{
	const uint64_t *words = (const uint64_t *)sift_stored_row(stored, row);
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

/* Values that SQLite holds equal get the same, so 2.0 goes as 2 does. */
static inline uint64_t sift_hash_value(uint64_t hash, struct sift_value value)
{
	if (value.kind >= SIFT_TEXT)
		value.u = sift_hash_bytes(value.blob, value.len);
	else if (value.kind == SIFT_REAL && value.real >= -0x1p63 && value.real < 0x1p63)
		value.i = (int64_t)value.real;
	return sift_hash_mix(hash, value.u);
}

/* For a loop over all rows: hashes the columns of @count terms. False if one is null, which equals nothing.
 */
static inline bool sift_stored_hash(const struct sift_stored *stored, uint32_t row,
                                    const struct sift_term *terms, size_t count, uint64_t *hash)
{
	*hash = 0;
	sift_stored_relax(stored, row);
	for (size_t i = 0; i < count; i++) {
		struct sift_value cell = sift_stored_cell(stored, row, terms[i].column);

		if (cell.kind == SIFT_NULL)
			return false;
		*hash = sift_hash_value(*hash, cell);
	}
	return true;
}
