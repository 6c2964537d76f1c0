/* A column chunk: what one leaf holds of a row group, as compressed pages in memory. */
#pragma once

#include <zstd.h>

#include "export/formats/parquet/dictionary.h"
#include "export/formats/parquet/schema.h"
#include "reader/base/vec.h"

/* What is to become a page. Each array has @count items, of which there is at least one. */
struct sift_parquet_page {
	size_t count;
	const uint64_t *values;     /* as in a batch; those of nulls mean nothing */
	const uint8_t *definitions; /* their levels */
	const uint8_t *repetitions; /* in a list: 0 where a row begins, else 1 */
	const char *bytes;          /* that text refers to */
};

/* Working memory, which all the chunks of a thread share. All zeros is ready. */
struct sift_parquet_encoder {
	ZSTD_CCtx *zstd;
	SIFT_VEC(uint64_t) present, numbers;
	SIFT_VEC(uint64_t) values; /* of a page that is not in a batch, as are these: */
	SIFT_VEC(uint8_t) definitions, repetitions;
	SIFT_VEC(char) compressed;
	struct sift_writer body, levels;
};

/* Starts as { leaf }. */
struct sift_parquet_chunk {
	struct sift_parquet_leaf leaf;

	struct sift_writer pages;
	struct sift_parquet_dictionary dictionary;
	bool outgrew_dictionary;
	unsigned encodings;    /* a bit for each that is used */
	uint64_t count, nulls; /* the first includes the second */
	uint64_t uncompressed_size;
	bool has_bounds; /* only a chunk of integers keeps them here */
	int64_t least, most;
};

/* These give false when out of memory. */

bool sift_parquet_chunk_add(struct sift_parquet_chunk *chunk, const struct sift_parquet_page *page,
                            struct sift_parquet_encoder *encoder);
/* Copies the pages to @out, which begins at @offset in the file, and puts their ColumnChunk in @footer. */
bool sift_parquet_chunk_put(struct sift_parquet_chunk *chunk, struct sift_writer *out, uint64_t offset,
                            struct sift_writer *footer, struct sift_parquet_encoder *encoder);

/* Roughly how many bytes of memory it takes. */
size_t sift_parquet_chunk_size(const struct sift_parquet_chunk *chunk);
/* Leaves it ready for the next row group. */
void sift_parquet_chunk_clear(struct sift_parquet_chunk *chunk);
void sift_parquet_encoder_free(struct sift_parquet_encoder *encoder);
