/*
 * A growing buffer that stores integers in a chosen byte order. A zeroed struct is empty and little-endian.
 *
 * Nothing in tests/gen shares code with the product, so that the two cannot be wrong in the same way. Nothing
 * here returns an error either: a generator that runs out of memory or disk says so and exits.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
#define COUNT(array) (sizeof(array) / sizeof *(array))

struct bytes {
	uint8_t *at;
	size_t len, capacity;
	bool big_endian;
};

void *must_calloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *must_realloc(void *old, size_t count, size_t size) __attribute__((returns_nonnull));

void bytes_grow(struct bytes *b, size_t more);
void bytes_drop_front(struct bytes *b, size_t len);
void bytes_free(struct bytes *b);

/* Appends @len bytes for the caller to fill. */
static inline uint8_t *bytes_extend(struct bytes *b, size_t len)
{
	if (!b->at || len > b->capacity - b->len)
		bytes_grow(b, len);
	b->len += len;
	return b->at + b->len - len;
}

/* Overwrites @width bytes at @offset with @value. */
static inline void bytes_set(struct bytes *b, size_t offset, uint64_t value, size_t width)
{
	if (b->big_endian)
		value <<= 64 - 8 * width;
	if (b->big_endian != HOST_IS_BIG_ENDIAN)
		value = __builtin_bswap64(value);
	memcpy(b->at + offset, &value, width);
}

static inline void put_int(struct bytes *b, uint64_t value, size_t width)
{
	bytes_extend(b, width);
	bytes_set(b, b->len - width, value, width);
}

#define put_u8(b, value) put_int(b, value, 1)
#define put_u16(b, value) put_int(b, value, 2)
#define put_u32(b, value) put_int(b, value, 4)
#define put_u64(b, value) put_int(b, value, 8)

void put_words(struct bytes *b, const uint64_t *words, size_t count);
#define PUT_WORDS(b, ...) put_words(b, (uint64_t[]){ __VA_ARGS__ }, COUNT(((uint64_t[]){ __VA_ARGS__ })))

void put_data(struct bytes *b, const void *data, size_t len);
void put_zeros(struct bytes *b, size_t len);
/* Zeros up to the next multiple of @alignment. */
void put_padding(struct bytes *b, size_t alignment);
/* @text and its NUL. */
void put_string(struct bytes *b, const char *text);
/* @text as a char[@width]: cut or padded, and always terminated. */
void put_chars(struct bytes *b, const char *text, size_t width);
/* Formatted text, with no NUL. */
void put_text(struct bytes *b, const char *format, ...) __attribute__((format(printf, 2, 3)));
