#include "tests/gen/bytes.h"

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void *must_calloc(size_t count, size_t size)
{
	void *memory = calloc(count ? count : 1, size);

	if (!memory)
		err(1, "calloc");
	return memory;
}

void *must_realloc(void *old, size_t count, size_t size)
{
	void *memory = reallocarray(old, count, size);

	if (!memory)
		err(1, "realloc");
	return memory;
}

void bytes_grow(struct bytes *b, size_t more)
{
	b->capacity = (b->len + more) * 3 / 2 + 256;
	b->at = must_realloc(b->at, b->capacity, 1);
}

void bytes_drop_front(struct bytes *b, size_t len)
{
	b->len -= len;
	if (len)
		memmove(b->at, b->at + len, b->len);
}

void bytes_free(struct bytes *b)
{
	free(b->at);
	*b = (struct bytes){ .big_endian = b->big_endian };
}

void put_words(struct bytes *b, const uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		put_u64(b, words[i]);
}

void put_data(struct bytes *b, const void *data, size_t len)
{
	if (len)
		memcpy(bytes_extend(b, len), data, len);
}

void put_zeros(struct bytes *b, size_t len)
{
	memset(bytes_extend(b, len), 0, len);
}

void put_padding(struct bytes *b, size_t alignment)
{
	put_zeros(b, (alignment - b->len % alignment) % alignment);
}

void put_string(struct bytes *b, const char *text)
{
	put_data(b, text, strlen(text) + 1);
}

void put_chars(struct bytes *b, const char *text, size_t width)
{
	size_t len = strnlen(text, width - 1);

	put_data(b, text, len);
	put_zeros(b, width - len);
}

void put_text(struct bytes *b, const char *format, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, format);
	len = vasprintf(&text, format, args);
	va_end(args);
	if (len < 0)
		err(1, "vasprintf");
	put_data(b, text, len);
	free(text);
}
