/* One table as the bytes of a Parquet file: row groups of column chunks, and then a footer that lists them.
 */
#pragma once

#include "export/formats/parquet/batch.h"
#include "export/formats/parquet/chunk.h"

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_parquet_file {
	struct sift_parquet_encoder *encoder;
	const struct sift_table *table;
	const struct sift_column *label_column; /* comes before those of the table */
	struct sift_text label;

	SIFT_VEC(struct sift_parquet_chunk) chunks; /* of the open row group, by leaf */
	uint64_t open_rows;
	size_t open_size; /* roughly how many bytes of memory that group takes */

	uint64_t rows, groups, size; /* that have been put */
	struct sift_writer group_list;
};

/* These give false when out of memory. All that they put in @out, which must be empty, is the file. */

/* Adds a page to each chunk of the open row group. */
bool sift_parquet_file_add(struct sift_parquet_file *file, const struct sift_parquet_batch *batch);
/* Ends that group, if it has any rows. */
bool sift_parquet_file_flush(struct sift_parquet_file *file, struct sift_writer *out);
/* The same, and ends the file. */
bool sift_parquet_file_end(struct sift_parquet_file *file, struct sift_writer *out);

void sift_parquet_file_free(struct sift_parquet_file *file);
