/*
 * The tables of one recording as Parquet files, FOLDER/TABLE/LABEL.parquet. Each row starts with the label.
 * Pages are encoded on a second thread if that is allowed; the files are the same either way.
 */
#pragma once

#include "decode/pass/table.h"
#include "export/formats/output.h"

struct sift_parquet;

/* What it is given must outlive it, and the folder must be shared. NULL on failure. */
struct sift_parquet *sift_parquet_create(struct sift_output *folder, struct sift_column label_column,
                                         const char *label, bool threaded, struct sift_error *err);
/* The sink for the rows of a new file, or NULL. Add all tables before the first row. */
struct sift_sink *sift_parquet_add(struct sift_parquet *parquet, const struct sift_table *table,
                                   struct sift_error *err);
/* After the last row. Returns 0 or -1. */
int sift_parquet_finish(struct sift_parquet *parquet, struct sift_error *err);
/* Then, on the folder's own thread: makes the files a part of what that commits. Returns 0 or -1. */
int sift_parquet_include(struct sift_parquet *parquet, struct sift_error *err);
/* NULL is fine. */
void sift_parquet_free(struct sift_parquet *parquet);
