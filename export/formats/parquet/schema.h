/*
 * A table's columns as Parquet's schema. That is a tree, whose leaves hold the values: one for each column,
 * except that a list of objects has one for each member. Any value may be null.
 */
#pragma once

#include "decode/pass/table.h"
#include "export/formats/parquet/thrift.h"

enum sift_parquet_type {
	SIFT_PARQUET_BOOLEAN = 0,
	SIFT_PARQUET_INT64 = 2,
	SIFT_PARQUET_DOUBLE = 5,
	SIFT_PARQUET_BYTE_ARRAY = 6,
};

/* The definition levels in a list's leaves. Other leaves have 1 for a value, and 0 for null. */
enum sift_parquet_level {
	SIFT_PARQUET_NULL_LIST,
	SIFT_PARQUET_EMPTY_LIST,
	SIFT_PARQUET_NULL_ITEM,
	SIFT_PARQUET_ITEM,
};

struct sift_parquet_leaf {
	const char *column;
	const char *member; /* NULL unless the column is a list of objects */
	bool is_in_list;
	bool is_text;
	enum sift_parquet_type type;
};

size_t sift_parquet_leaf_count(const struct sift_column *column);
struct sift_parquet_leaf sift_parquet_leaf(const struct sift_column *column, size_t index);

/* Puts a field of @t: the elements of the schema of @label and the columns of @table; or the path to a leaf.
 */
void sift_parquet_put_schema(struct sift_thrift *t, unsigned id, const struct sift_column *label,
                             const struct sift_table *table);
void sift_parquet_put_path(struct sift_thrift *t, unsigned id, const struct sift_parquet_leaf *leaf);
