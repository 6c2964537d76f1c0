/*
 * Rows that wait to become a page of each column. They are kept column by column, at 8 bytes a cell: the bits
 * of a number, or a range of `bytes` for text, or of `items` for a list.
 */
#pragma once

#include "export/formats/parquet/schema.h"
#include "reader/base/vec.h"

struct sift_parquet_item {
	uint64_t value;
	bool is_present;
};

/* All zeros has room for no rows. */
struct sift_parquet_batch {
	size_t rows, most_rows;
	size_t stride; /* from one column to the next, in both arrays */
	SIFT_VEC(uint64_t) values;
	SIFT_VEC(uint8_t) is_present;
	struct sift_writer bytes;
	SIFT_VEC(struct sift_parquet_item) items; /* an object has one for each member */
};

static inline uint64_t sift_range(size_t first, uint32_t count)
{
	return (uint64_t)first << 32 | count;
}

static inline size_t sift_range_first(uint64_t range)
{
	return range >> 32;
}

static inline size_t sift_range_count(uint64_t range)
{
	return (uint32_t)range;
}

/* These give false when out of memory. */

/* Empties it, and makes room for @rows. */
bool sift_parquet_batch_begin(struct sift_parquet_batch *batch, const struct sift_table *table, size_t rows);
/* Copies a row into a batch that is not full. */
bool sift_parquet_batch_add(struct sift_parquet_batch *batch, const struct sift_table *table,
                            const struct sift_value *cells);

static inline bool sift_parquet_batch_is_full(const struct sift_parquet_batch *batch)
{
	return batch->rows == batch->most_rows ||
	       batch->bytes.len + batch->items.len * sizeof *batch->items.at >= batch->most_rows * 256;
}

void sift_parquet_batch_free(struct sift_parquet_batch *batch);
