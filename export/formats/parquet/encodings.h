/* The ways in which Parquet writes numbers, from Encodings.md in its specification. */
#pragma once

#include "export/formats/writer.h"

enum sift_parquet_encoding {
	SIFT_PARQUET_PLAIN = 0,
	SIFT_PARQUET_RLE = 3,
	SIFT_PARQUET_DELTA_BINARY_PACKED = 5,
	SIFT_PARQUET_RLE_DICTIONARY = 8,
};

/* Little-endian, in @size bytes. */
void sift_parquet_put_plain(struct sift_writer *w, uint64_t value, size_t size);
/* Each in @width bits, which it must fit. */
void sift_parquet_put_bits(struct sift_writer *w, const uint64_t *values, size_t count, unsigned width);

/*
 * The two kinds of run in the RLE encoding. The second must be the last of its page. A page has just one or
 * the other, since zstd finds the repeats within it.
 */
void sift_parquet_put_repeated(struct sift_writer *w, uint64_t value, size_t count, unsigned width);
void sift_parquet_put_packed(struct sift_writer *w, const uint64_t *values, size_t count, unsigned width);

/* DELTA_BINARY_PACKED, of at least one value. */
void sift_parquet_put_deltas(struct sift_writer *w, const uint64_t *values, size_t count);

static inline unsigned sift_bit_width(uint64_t value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}
