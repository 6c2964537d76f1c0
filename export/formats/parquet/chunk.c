/* Field ids and constants are those of parquet.thrift. */
#include "export/formats/parquet/chunk.h"

#include <endian.h>

#include "export/formats/parquet/encodings.h"
#include "export/formats/varint.h"

#define CODEC_ZSTD 6
#define ZSTD_LEVEL 1
/* Longer text is not worth its place in the footer. */
#define MOST_BOUND_BYTES 256

enum page_type {
	DATA_PAGE = 0,
	DICTIONARY_PAGE = 2
};

static bool compress(struct sift_parquet_encoder *encoder, struct sift_text bytes)
{
	size_t room = ZSTD_compressBound(bytes.len);

	if ((!encoder->zstd && !(encoder->zstd = ZSTD_createCCtx())) ||
	    !sift_vec_reserve(&encoder->compressed, room))
		return false;
	encoder->compressed.len = ZSTD_compressCCtx(encoder->zstd, encoder->compressed.at, room, bytes.at,
	                                            bytes.len, ZSTD_LEVEL);
	return !ZSTD_isError(encoder->compressed.len);
}

static bool put_page(struct sift_parquet_chunk *chunk, struct sift_writer *w, enum page_type type,
                     enum sift_parquet_encoding encoding, size_t count, const struct sift_writer *body,
                     struct sift_parquet_encoder *encoder)
{
	struct sift_thrift header = { .w = w }, details;
	size_t start = w->len;

	if (body->error || !compress(encoder, sift_writer_text(body)))
		return false;
	sift_thrift_i32(&header, 1, type);
	sift_thrift_i32(&header, 2, body->len);
	sift_thrift_i32(&header, 3, encoder->compressed.len);
	details = sift_thrift_struct(&header, type == DATA_PAGE ? 5 : 7);
	sift_thrift_i32(&details, 1, count);
	sift_thrift_i32(&details, 2, encoding);
	if (type == DATA_PAGE) {
		sift_thrift_i32(&details, 3, SIFT_PARQUET_RLE);
		sift_thrift_i32(&details, 4, SIFT_PARQUET_RLE);
	}
	sift_thrift_end(&details);
	sift_thrift_end(&header);
	chunk->encodings |= 1U << encoding | 1U << SIFT_PARQUET_RLE;
	chunk->uncompressed_size += w->len - start + body->len;
	sift_put(w, encoder->compressed.at, encoder->compressed.len);
	return !w->error;
}

static bool is_constant(const void *items, size_t count, size_t size)
{
	return !memcmp(items, (const char *)items + size, (count - 1) * size);
}

static void put_levels(struct sift_parquet_encoder *encoder, const uint8_t *levels, size_t count,
                       uint8_t most)
{
	struct sift_writer *runs = &encoder->levels;

	runs->len = 0;
	if (is_constant(levels, count, sizeof *levels)) {
		sift_parquet_put_repeated(runs, levels[0], count, sift_bit_width(most));
	} else {
		for (size_t i = 0; i < count; i++)
			encoder->numbers.at[i] = levels[i];
		sift_parquet_put_packed(runs, encoder->numbers.at, count, sift_bit_width(most));
	}
	sift_parquet_put_plain(&encoder->body, runs->len, sizeof(uint32_t));
	sift_put_text(&encoder->body, sift_writer_text(runs));
}

/* Sets *@values to those that are not null, and returns how many there are. */
static size_t drop_nulls(struct sift_parquet_encoder *encoder, const struct sift_parquet_page *page,
                         uint8_t defined, const uint64_t **values)
{
	uint64_t *present = encoder->present.at;
	size_t count = 0;

	*values = page->values;
	if (is_constant(page->definitions, page->count, sizeof *page->definitions))
		return page->definitions[0] == defined ? page->count : 0;
	for (size_t i = 0; i < page->count; i++) {
		present[count] = page->values[i];
		count += page->definitions[i] == defined;
	}
	*values = present;
	return count;
}

static void widen_bounds(struct sift_parquet_chunk *chunk, const uint64_t *values, size_t count)
{
	int64_t least = chunk->has_bounds ? chunk->least : INT64_MAX,
		most = chunk->has_bounds ? chunk->most : INT64_MIN;

	for (size_t i = 0; i < count; i++) {
		int64_t value = values[i];

		least = value < least ? value : least;
		most = value > most ? value : most;
	}
	chunk->has_bounds = true;
	chunk->least = least;
	chunk->most = most;
}

/* zstd finds repeats and common values only if they do not straddle its bytes. */
static unsigned index_width(size_t count)
{
	unsigned width = 1;

	while (width < sift_bit_width(count - 1))
		width = width < 8 ? 2 * width : width + 8;
	return width;
}

/* Each of these two puts at least one value in the encoder's body, and returns their encoding; or -1. */

static int put_by_dictionary(struct sift_parquet_chunk *chunk, const uint64_t *values, size_t count,
                             const char *bytes, struct sift_parquet_encoder *encoder)
{
	size_t distinct = is_constant(values, count, sizeof *values) ? 1 : count;
	uint64_t *indexes = encoder->numbers.at;
	unsigned width;
	int rc = 0;

	if (chunk->leaf.type == SIFT_PARQUET_BYTE_ARRAY) {
		rc = sift_parquet_look_up_bytes(&chunk->dictionary, bytes, chunk->leaf.is_text, values,
		                                distinct, indexes);
	} else {
		widen_bounds(chunk, values, distinct);
		if (!chunk->outgrew_dictionary)
			rc = sift_parquet_look_up_numbers(&chunk->dictionary, values, distinct, indexes);
	}
	if (rc < 0)
		return -1;
	if (!rc) {
		chunk->outgrew_dictionary = true;
		sift_parquet_put_deltas(&encoder->body, values, count);
		return SIFT_PARQUET_DELTA_BINARY_PACKED;
	}
	width = index_width(chunk->dictionary.count);
	sift_put_char(&encoder->body, width);
	if (distinct == 1)
		sift_parquet_put_repeated(&encoder->body, indexes[0], count, width);
	else
		sift_parquet_put_packed(&encoder->body, indexes, count, width);
	return SIFT_PARQUET_RLE_DICTIONARY;
}

static int put_values(struct sift_parquet_chunk *chunk, const uint64_t *values, size_t count,
                      const char *bytes, struct sift_parquet_encoder *encoder)
{
	switch (chunk->leaf.type) {
	case SIFT_PARQUET_BOOLEAN:
		for (size_t i = 0; i < count; i++)
			encoder->numbers.at[i] = values[i] != 0;
		sift_parquet_put_bits(&encoder->body, encoder->numbers.at, count, 1);
		return SIFT_PARQUET_PLAIN;
	case SIFT_PARQUET_DOUBLE:
		sift_parquet_put_bits(&encoder->body, values, count, 64);
		return SIFT_PARQUET_PLAIN;
	default:
		return put_by_dictionary(chunk, values, count, bytes, encoder);
	}
}

bool sift_parquet_chunk_add(struct sift_parquet_chunk *chunk, const struct sift_parquet_page *page,
                            struct sift_parquet_encoder *encoder)
{
	uint8_t defined = chunk->leaf.is_in_list ? SIFT_PARQUET_ITEM : 1;
	int encoding = SIFT_PARQUET_PLAIN;
	const uint64_t *values;
	size_t count;

	if (!sift_vec_reserve(&encoder->present, page->count) ||
	    !sift_vec_reserve(&encoder->numbers, page->count))
		return false;
	encoder->body.len = 0;
	if (chunk->leaf.is_in_list)
		put_levels(encoder, page->repetitions, page->count, 1);
	put_levels(encoder, page->definitions, page->count, defined);
	count = drop_nulls(encoder, page, defined, &values);
	if (count)
		encoding = put_values(chunk, values, count, page->bytes, encoder);
	chunk->count += page->count;
	chunk->nulls += page->count - count;
	return encoding >= 0 && !encoder->levels.error &&
	       put_page(chunk, &chunk->pages, DATA_PAGE, encoding, page->count, &encoder->body, encoder);
}

static void put_statistics(struct sift_thrift statistics, const struct sift_parquet_chunk *chunk)
{
	const uint64_t numbers[] = { htole64(chunk->least), htole64(chunk->most) };
	struct sift_text least = { (const char *)&numbers[0], sizeof *numbers };
	struct sift_text most = { (const char *)&numbers[1], sizeof *numbers };
	bool has_bounds = chunk->has_bounds;

	if (chunk->leaf.type == SIFT_PARQUET_BYTE_ARRAY && chunk->dictionary.count) {
		sift_parquet_dictionary_bounds(&chunk->dictionary, &least, &most);
		has_bounds = sift_max(least.len, most.len) <= MOST_BOUND_BYTES;
	}
	sift_thrift_i64(&statistics, 3, chunk->nulls);
	if (has_bounds) {
		sift_thrift_binary(&statistics, 5, most);
		sift_thrift_binary(&statistics, 6, least);
	}
	sift_thrift_end(&statistics);
}

/* The three offsets are those of the chunk's start, its first data page, and its end. */
static void describe(const struct sift_parquet_chunk *chunk, uint64_t start, uint64_t data, uint64_t end,
                     struct sift_writer *footer)
{
	struct sift_thrift column = { .w = footer }, metadata;

	sift_thrift_i64(&column, 2, 0);
	metadata = sift_thrift_struct(&column, 3);
	sift_thrift_i32(&metadata, 1, chunk->leaf.type);
	sift_thrift_list(&metadata, 2, SIFT_THRIFT_I32, __builtin_popcount(chunk->encodings));
	for (unsigned encoding = 0; chunk->encodings >> encoding; encoding++)
		if (chunk->encodings >> encoding & 1)
			sift_put_zigzag(footer, encoding);
	sift_parquet_put_path(&metadata, 3, &chunk->leaf);
	sift_thrift_i32(&metadata, 4, CODEC_ZSTD);
	sift_thrift_i64(&metadata, 5, chunk->count);
	sift_thrift_i64(&metadata, 6, chunk->uncompressed_size);
	sift_thrift_i64(&metadata, 7, end - start);
	sift_thrift_i64(&metadata, 9, data);
	if (chunk->dictionary.count)
		sift_thrift_i64(&metadata, 11, start);
	put_statistics(sift_thrift_struct(&metadata, 12), chunk);
	sift_thrift_end(&metadata);
	sift_thrift_end(&column);
}

bool sift_parquet_chunk_put(struct sift_parquet_chunk *chunk, struct sift_writer *out, uint64_t offset,
                            struct sift_writer *footer, struct sift_parquet_encoder *encoder)
{
	const struct sift_parquet_dictionary *dictionary = &chunk->dictionary;
	uint64_t start = offset + out->len, data;

	if (dictionary->count && !put_page(chunk, out, DICTIONARY_PAGE, SIFT_PARQUET_PLAIN, dictionary->count,
	                                   &dictionary->page, encoder))
		return false;
	data = offset + out->len;
	sift_put_text(out, sift_writer_text(&chunk->pages));
	describe(chunk, start, data, offset + out->len, footer);
	return !out->error && !footer->error;
}

size_t sift_parquet_chunk_size(const struct sift_parquet_chunk *chunk)
{
	return chunk->pages.cap + sift_parquet_dictionary_size(&chunk->dictionary);
}

void sift_parquet_chunk_clear(struct sift_parquet_chunk *chunk)
{
	sift_writer_free(&chunk->pages);
	sift_parquet_dictionary_free(&chunk->dictionary);
	*chunk = (struct sift_parquet_chunk){ .leaf = chunk->leaf };
}

void sift_parquet_encoder_free(struct sift_parquet_encoder *encoder)
{
	ZSTD_freeCCtx(encoder->zstd);
	sift_vec_free(&encoder->present);
	sift_vec_free(&encoder->numbers);
	sift_vec_free(&encoder->values);
	sift_vec_free(&encoder->definitions);
	sift_vec_free(&encoder->repetitions);
	sift_vec_free(&encoder->compressed);
	sift_writer_free(&encoder->body);
	sift_writer_free(&encoder->levels);
}
