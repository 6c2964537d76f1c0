#include "export/formats/parquet/schema.h"

#include "export/formats/batch.h"

/* The specification's names for the two levels below a list. */
#define LIST "list"
#define ELEMENT "element"

/* The numbers here are those of SchemaElement in parquet.thrift. */
enum repetition {
	REQUIRED,
	OPTIONAL,
	REPEATED
};
enum converted_type {
	CONVERTED_UTF8 = 0,
	CONVERTED_LIST = 3
};
enum logical_type {
	LOGICAL_STRING = 1,
	LOGICAL_LIST = 3
};

/* Integers are signed, as in SQL. What has no type of its own is text. */
static enum sift_parquet_type type_of(enum sift_kind kind)
{
	if (kind == SIFT_BOOL)
		return SIFT_PARQUET_BOOLEAN;
	if (kind == SIFT_REAL)
		return SIFT_PARQUET_DOUBLE;
	return sift_kind_is_integer(kind) ? SIFT_PARQUET_INT64 : SIFT_PARQUET_BYTE_ARRAY;
}

size_t sift_parquet_leaf_count(const struct sift_column *column)
{
	return column->members ? column->members->width : 1;
}

struct sift_parquet_leaf sift_parquet_leaf(const struct sift_column *column, size_t index)
{
	struct sift_parquet_leaf leaf = { column->name, .is_in_list = column->kind == SIFT_LIST };
	enum sift_kind kind = leaf.is_in_list ? column->item_kind : column->kind;

	if (column->members) {
		leaf.member = column->members->columns[index].name;
		kind = column->members->columns[index].kind;
	}
	leaf.type = type_of(kind);
	leaf.is_text = leaf.type == SIFT_PARQUET_BYTE_ARRAY && kind != SIFT_BLOB;
	return leaf;
}

static void put_leaf(struct sift_writer *w, const char *name, struct sift_parquet_leaf leaf)
{
	struct sift_thrift element = { .w = w };

	sift_thrift_i32(&element, 1, leaf.type);
	sift_thrift_i32(&element, 3, OPTIONAL);
	sift_thrift_binary(&element, 4, sift_text_of(name));
	if (leaf.is_text) {
		sift_thrift_i32(&element, 6, CONVERTED_UTF8);
		sift_thrift_choice(sift_thrift_struct(&element, 10).w, LOGICAL_STRING);
	}
	sift_thrift_end(&element);
}

/* The only groups that are optional are lists. */
static void put_group(struct sift_writer *w, const char *name, enum repetition repetition, size_t children)
{
	struct sift_thrift element = { .w = w };

	sift_thrift_i32(&element, 3, repetition);
	sift_thrift_binary(&element, 4, sift_text_of(name));
	sift_thrift_i32(&element, 5, children);
	if (repetition == OPTIONAL) {
		sift_thrift_i32(&element, 6, CONVERTED_LIST);
		sift_thrift_choice(sift_thrift_struct(&element, 10).w, LOGICAL_LIST);
	}
	sift_thrift_end(&element);
}

static size_t count_elements(const struct sift_column *column)
{
	if (column->kind != SIFT_LIST)
		return 1;
	return 3 + (column->members ? column->members->width : 0);
}

static void put_column(struct sift_writer *w, const struct sift_column *column)
{
	if (column->kind != SIFT_LIST) {
		put_leaf(w, column->name, sift_parquet_leaf(column, 0));
		return;
	}
	put_group(w, column->name, OPTIONAL, 1);
	put_group(w, LIST, REPEATED, 1);
	if (column->members)
		put_group(w, ELEMENT, REQUIRED, column->members->width);
	for (size_t i = 0; i < sift_parquet_leaf_count(column); i++) {
		struct sift_parquet_leaf leaf = sift_parquet_leaf(column, i);

		put_leaf(w, leaf.member ? leaf.member : ELEMENT, leaf);
	}
}

void sift_parquet_put_schema(struct sift_thrift *t, unsigned id, const struct sift_column *label,
                             const struct sift_table *table)
{
	size_t count = 1 + count_elements(label);

	for (size_t i = 0; i < table->width; i++)
		count += count_elements(&table->columns[i]);
	sift_thrift_list(t, id, SIFT_THRIFT_STRUCT, count);
	put_group(t->w, "schema", REQUIRED, 1 + table->width);
	put_column(t->w, label);
	for (size_t i = 0; i < table->width; i++)
		put_column(t->w, &table->columns[i]);
}

void sift_parquet_put_path(struct sift_thrift *t, unsigned id, const struct sift_parquet_leaf *leaf)
{
	const char *const names[] = { leaf->column, LIST, ELEMENT, leaf->member };
	size_t count = leaf->member ? 4 : leaf->is_in_list ? 3 : 1;

	sift_thrift_list(t, id, SIFT_THRIFT_BINARY, count);
	for (size_t i = 0; i < count; i++)
		sift_thrift_put_binary(t->w, sift_text_of(names[i]));
}
