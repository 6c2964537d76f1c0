/*
 * The one way to read bytes from a file: checked, unaligned, and in the file's byte order. Running out
 * sticks, and further reads give zeros, so a parser checks `overrun` once at its end.
 */
#pragma once

#include <string.h>

#include "reader/base/util.h"

struct sift_cursor {
	const uint8_t *at;
	size_t left;
	bool swap; /* the bytes are in the other byte order */
	bool overrun;
};

#define SIFT_HOST_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* The loads are for bytes whose presence has already been checked. */
#define SIFT_DEFINE_LOAD(bits)                                                    \
	static inline uint##bits##_t sift_load_u##bits(const void *at, bool swap) \
	{                                                                         \
		uint##bits##_t value;                                             \
                                                                                  \
		memcpy(&value, at, sizeof value);                                 \
		return swap ? __builtin_bswap##bits(value) : value;               \
	}
SIFT_DEFINE_LOAD(16)
SIFT_DEFINE_LOAD(32)
SIFT_DEFINE_LOAD(64)

/* An unsigned integer of 1, 2, 4 or 8 bytes. */
static inline uint64_t sift_load_uint(const void *at, size_t size, bool swap)
{
	if (size == 4)
		return sift_load_u32(at, swap);
	if (size == 8)
		return sift_load_u64(at, swap);
	return size == 2 ? sift_load_u16(at, swap) : *(const uint8_t *)at;
}

static inline int64_t sift_load_int(const void *at, size_t size, bool swap)
{
	unsigned spare = 64 - 8 * size;

	return (int64_t)(sift_load_uint(at, size, swap) << spare) >> spare;
}

/*
 * The member of a 64-bit C bit field that is declared @width bits wide after @skip others. Big-endian
 * compilers allot members from the top of the word down.
 */
static inline uint64_t sift_bit_field(uint64_t word, unsigned skip, unsigned width, bool big_endian)
{
	return word >> (big_endian ? 64 - skip - width : skip) & ((UINT64_C(1) << width) - 1);
}

static inline struct sift_cursor sift_cursor_over(struct sift_bytes bytes, bool swap)
{
	return (struct sift_cursor){ .at = bytes.at, .left = bytes.len, .swap = swap };
}

/* Takes @count items of @size bytes, or nothing if they are not all there. */
static inline struct sift_bytes sift_take_array(struct sift_cursor *c, uint64_t count, size_t size)
{
	struct sift_bytes taken = { .at = c->at };
	uint64_t len;

	if (sift_unlikely(__builtin_mul_overflow(count, size, &len) || len > c->left)) {
		c->overrun = true;
		c->left = 0;
	} else if (len) {
		taken.len = len;
		c->at += len;
		c->left -= len;
	}
	return taken;
}

static inline struct sift_bytes sift_take(struct sift_cursor *c, uint64_t len)
{
	return sift_take_array(c, len, 1);
}

/* A cursor over the next @len bytes. */
static inline struct sift_cursor sift_take_cursor(struct sift_cursor *c, uint64_t len)
{
	struct sift_cursor inner = sift_cursor_over(sift_take(c, len), c->swap);

	inner.overrun = c->overrun;
	return inner;
}

static inline uint64_t sift_take_uint(struct sift_cursor *c, size_t size)
{
	struct sift_bytes bytes = sift_take(c, size);

	return bytes.len ? sift_load_uint(bytes.at, size, c->swap) : 0;
}

#define SIFT_DEFINE_TAKE(bits)                                                \
	static inline uint##bits##_t sift_take_u##bits(struct sift_cursor *c) \
	{                                                                     \
		return sift_take_uint(c, (bits) / 8);                         \
	}
SIFT_DEFINE_TAKE(8)
SIFT_DEFINE_TAKE(16)
SIFT_DEFINE_TAKE(32)
SIFT_DEFINE_TAKE(64)

/* @bytes as text, up to the first NUL. */
static inline struct sift_text sift_text_in(struct sift_bytes bytes)
{
	const char *at = (const char *)bytes.at;

	return bytes.len ? (struct sift_text){ at, strnlen(at, bytes.len) } : (struct sift_text){ "", 0 };
}

/* Text padded with NULs to @size bytes. */
static inline struct sift_text sift_take_text(struct sift_cursor *c, uint64_t size)
{
	return sift_text_in(sift_take(c, size));
}

/* Text and the one NUL that ends it. */
static inline struct sift_text sift_take_string(struct sift_cursor *c)
{
	return sift_take_text(c, sift_text_in((struct sift_bytes){ c->at, c->left }).len + 1);
}

/* An array of u64 that stays in the file. */
struct sift_words {
	const uint8_t *at;
	uint32_t count;
	bool swap;
};

static inline struct sift_words sift_take_words(struct sift_cursor *c, uint64_t count)
{
	struct sift_bytes bytes = sift_take_array(c, count, 8);

	return (struct sift_words){ .at = bytes.at, .count = bytes.len / 8, .swap = c->swap };
}

static inline uint64_t sift_word(struct sift_words words, size_t index)
{
	return sift_load_u64(words.at + 8 * index, words.swap);
}
