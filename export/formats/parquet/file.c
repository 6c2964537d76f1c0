/* Field ids and constants are those of parquet.thrift. */
#include "export/formats/parquet/file.h"

#include "export/formats/parquet/encodings.h"

#define MAGIC "PAR1"
#define FORMAT_VERSION 1
#define TYPE_DEFINED_ORDER 1

static bool have_chunks(struct sift_parquet_file *file)
{
	if (file->chunks.len)
		return true;
	for (size_t i = 0; i <= file->table->width; i++) {
		const struct sift_column *column = i ? &file->table->columns[i - 1] : file->label_column;

		for (size_t leaf = 0; leaf < sift_parquet_leaf_count(column); leaf++)
			if (!sift_vec_push(&file->chunks, (struct sift_parquet_chunk){
								  .leaf = sift_parquet_leaf(column, leaf) }))
				return false;
	}
	return true;
}

/* Makes a page of the encoder's arrays, with room for @most values and none in it. */
static bool begin_page(struct sift_parquet_encoder *encoder, size_t most, struct sift_parquet_page *page)
{
	if (!sift_vec_reserve(&encoder->values, most) || !sift_vec_reserve(&encoder->definitions, most) ||
	    !sift_vec_reserve(&encoder->repetitions, most))
		return false;
	*page = (struct sift_parquet_page){ 0, encoder->values.at, encoder->definitions.at,
		                            encoder->repetitions.at, page->bytes };
	return true;
}

static bool add_labels(struct sift_parquet_file *file, size_t rows)
{
	struct sift_parquet_page page = { .bytes = file->label.at };
	uint64_t label = sift_range(0, file->label.len), *values;

	if (!begin_page(file->encoder, rows, &page))
		return false;
	values = file->encoder->values.at;
	for (size_t i = 0; i < rows; i++)
		values[i] = label;
	memset(file->encoder->definitions.at, 1, rows);
	page.count = rows;
	return sift_parquet_chunk_add(file->chunks.at, &page, file->encoder);
}

/* Turns a page of lists into one of their items, or of the member @leaf of their items' @leaves. */
static bool flatten(struct sift_parquet_encoder *encoder, const struct sift_parquet_batch *batch, size_t leaf,
                    size_t leaves, struct sift_parquet_page *page)
{
	const struct sift_parquet_page lists = *page;

	if (!begin_page(encoder, lists.count + batch->items.len, page))
		return false;
	for (size_t row = 0; row < lists.count; row++) {
		uint64_t range = lists.definitions[row] ? lists.values[row] : 0;
		size_t first = sift_range_first(range), count = sift_range_count(range);

		if (!count) {
			encoder->values.at[page->count] = 0;
			encoder->definitions.at[page->count] =
				lists.definitions[row] ? SIFT_PARQUET_EMPTY_LIST : SIFT_PARQUET_NULL_LIST;
			encoder->repetitions.at[page->count++] = 0;
		}
		for (size_t i = 0; i < count; i++) {
			const struct sift_parquet_item *item = &batch->items.at[first + i * leaves + leaf];

			encoder->values.at[page->count] = item->value;
			encoder->definitions.at[page->count] =
				item->is_present ? SIFT_PARQUET_ITEM : SIFT_PARQUET_NULL_ITEM;
			encoder->repetitions.at[page->count++] = i > 0;
		}
	}
	return true;
}

bool sift_parquet_file_add(struct sift_parquet_file *file, const struct sift_parquet_batch *batch)
{
	struct sift_parquet_chunk *chunk;

	if (!have_chunks(file) || !add_labels(file, batch->rows))
		return false;
	chunk = file->chunks.at + 1;
	for (size_t i = 0; i < file->table->width; i++) {
		size_t leaves = sift_parquet_leaf_count(&file->table->columns[i]);

		for (size_t leaf = 0; leaf < leaves; leaf++, chunk++) {
			struct sift_parquet_page page = { batch->rows, batch->values.at + i * batch->stride,
				                          batch->is_present.at + i * batch->stride,
				                          .bytes = sift_writer_text(&batch->bytes).at };

			if ((chunk->leaf.is_in_list && !flatten(file->encoder, batch, leaf, leaves, &page)) ||
			    !sift_parquet_chunk_add(chunk, &page, file->encoder))
				return false;
		}
	}
	file->open_rows += batch->rows;
	file->open_size = 0;
	sift_vec_each(each, &file->chunks)
		file->open_size += sift_parquet_chunk_size(each);
	return true;
}

static bool put_group(struct sift_parquet_file *file, struct sift_writer *out)
{
	struct sift_thrift group = { .w = &file->group_list };
	uint64_t uncompressed_size = 0;
	size_t start = out->len;

	sift_thrift_list(&group, 1, SIFT_THRIFT_STRUCT, file->chunks.len);
	sift_vec_each(chunk, &file->chunks) {
		if (!sift_parquet_chunk_put(chunk, out, file->size, group.w, file->encoder))
			return false;
		uncompressed_size += chunk->uncompressed_size;
		sift_parquet_chunk_clear(chunk);
	}
	sift_thrift_i64(&group, 2, uncompressed_size);
	sift_thrift_i64(&group, 3, file->open_rows);
	sift_thrift_i64(&group, 5, file->size + start);
	sift_thrift_i64(&group, 6, out->len - start);
	sift_thrift_end(&group);
	file->groups++;
	file->rows += file->open_rows;
	file->open_rows = file->open_size = 0;
	return !group.w->error;
}

bool sift_parquet_file_flush(struct sift_parquet_file *file, struct sift_writer *out)
{
	if (!file->size)
		sift_put_string(out, MAGIC);
	if (file->open_rows && !put_group(file, out))
		return false;
	file->size += out->len;
	return !out->error;
}

bool sift_parquet_file_end(struct sift_parquet_file *file, struct sift_writer *out)
{
	struct sift_thrift footer = { .w = out };
	size_t start;

	if (!have_chunks(file) || !sift_parquet_file_flush(file, out))
		return false;
	start = out->len;
	sift_thrift_i32(&footer, 1, FORMAT_VERSION);
	sift_parquet_put_schema(&footer, 2, file->label_column, file->table);
	sift_thrift_i64(&footer, 3, file->rows);
	sift_thrift_list(&footer, 4, SIFT_THRIFT_STRUCT, file->groups);
	sift_put_text(out, sift_writer_text(&file->group_list));
	/* Java's reader distrusts the statistics of text unless it can parse this. */
	sift_thrift_binary(&footer, 6, sift_text_of("perfsift version " SIFT_VERSION " (build 0)"));
	sift_thrift_list(&footer, 7, SIFT_THRIFT_STRUCT, file->chunks.len);
	for (size_t i = 0; i < file->chunks.len; i++)
		sift_thrift_choice(out, TYPE_DEFINED_ORDER);
	sift_thrift_end(&footer);
	sift_parquet_put_plain(out, out->len - start, sizeof(uint32_t));
	sift_put_string(out, MAGIC);
	return !out->error;
}

void sift_parquet_file_free(struct sift_parquet_file *file)
{
	sift_vec_each(chunk, &file->chunks)
		sift_parquet_chunk_clear(chunk);
	sift_vec_free(&file->chunks);
	sift_writer_free(&file->group_list);
}
