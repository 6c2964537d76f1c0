/*
 * Tables as CSV or JSON files in a folder. Each row starts with one more column, which tells where it came
 * from, and its cells are those that a query of a database would give.
 */
#pragma once

#include "export/formats/batch.h"
#include "export/formats/output.h"
#include "export/formats/printer.h"

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_table_files {
	struct sift_output *folder;
	struct sift_style style;
	struct sift_column label_column;
	struct sift_value label; /* null if the tables have that column already */

	struct sift_table_file *files;
	struct sift_batch row;
	struct sift_arena arena;
};

/* The sink for the rows of a new file, or NULL. It lives as long as @files, and so must @table. */
struct sift_sink *sift_table_files_add(struct sift_table_files *files, const struct sift_table *table,
                                       struct sift_error *err);
/* After the last row. */
int sift_table_files_finish(struct sift_table_files *files, struct sift_error *err);
void sift_table_files_free(struct sift_table_files *files);
