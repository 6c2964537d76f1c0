#include "export/formats/writer.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "reader/base/alloc.h"
#include "reader/base/file.h"

#define FILE_BUFFER (128 * SIFT_KIB)

static void give_up(struct sift_writer *w, int error)
{
	w->error = w->error ? w->error : error;
	w->len = 0;
	if (!w->at) {
		w->at = w->scrap;
		w->cap = sizeof w->scrap;
	}
}

static bool write_out(struct sift_writer *w, const void *bytes, size_t len)
{
	size_t done;

	if (!w->outlet)
		return sift_write_all(w->fd, bytes, len);
	done = w->outlet->write(w->outlet, w->fd, bytes, len);
	w->sent += done;
	return done == len;
}

void sift_writer_flush(struct sift_writer *w)
{
	if (!w->name || !w->len)
		return;
	w->flushed = true;
	if (!w->error && !write_out(w, w->at, w->len))
		give_up(w, errno);
	w->len = 0;
}

void sift_writer_send(struct sift_writer *w, const void *bytes, size_t len)
{
	sift_writer_flush(w);
	if (!w->error && !write_out(w, bytes, len))
		give_up(w, errno);
}

static void grow(struct sift_writer *w, size_t cap)
{
	char *at = w->error ? NULL : sift_realloc(w->at, cap, 1);

	if (!at) {
		give_up(w, ENOMEM);
		return;
	}
	w->at = at;
	w->cap = cap;
}

void sift_writer_make_room(struct sift_writer *w)
{
	if (!w->name)
		grow(w, 2 * w->cap + SIFT_WRITER_ROOM);
	else if (!w->at)
		grow(w, FILE_BUFFER);
	else
		sift_writer_flush(w);
}

int sift_writer_explain(const struct sift_writer *w, struct sift_error *err)
{
	if (w->error == ENOMEM)
		return sift_no_memory(err);
	return sift_fail(err, w->error == EPIPE ? SIFT_CLOSED : SIFT_IO, "cannot write %s: %s", w->name,
	                 w->error == SIFT_GAVE_UP ? "gave up waiting for its reader" : strerror(w->error));
}

void sift_writer_free(struct sift_writer *w)
{
	if (w->at != w->scrap)
		sift_free(w->at);
	w->at = NULL;
	w->len = w->cap = 0;
}

void sift_put_long(struct sift_writer *w, const char *bytes, size_t len)
{
	while (len) {
		char *room = sift_writer_room(w);
		size_t part = sift_min(len, w->cap - w->len);

		memcpy(room, bytes, part);
		w->len += part;
		bytes += part;
		len -= part;
	}
}

void sift_putf(struct sift_writer *w, const char *format, ...)
{
	for (;;) {
		char *room = sift_writer_room(w);
		va_list args;
		size_t len;

		va_start(args, format);
		len = vsnprintf(room, w->cap - w->len, format, args);
		va_end(args);
		if (len < w->cap - w->len) {
			w->len += len;
			return;
		}
		grow(w, w->len + len + SIFT_WRITER_ROOM);
		if (w->error)
			return;
	}
}

static inline unsigned count_digits(uint64_t value)
{
	static const uint64_t powers[] = { 0,
		                           10,
		                           100,
		                           1000,
		                           10000,
		                           100000,
		                           1000000,
		                           10000000,
		                           100000000,
		                           1000000000,
		                           10000000000,
		                           100000000000,
		                           1000000000000,
		                           10000000000000,
		                           100000000000000,
		                           1000000000000000,
		                           10000000000000000,
		                           100000000000000000,
		                           1000000000000000000,
		                           10000000000000000000u };
	/* 1233 / 4096 is just under log10(2). */
	unsigned guess = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;

	return guess + (value >= powers[guess]);
}

/* Pads a field for a number of @digits, and returns its end. A fixed size is quicker than the exact one. */
static inline char *open_field(struct sift_writer *w, unsigned digits, unsigned width, char pad)
{
	char *at = sift_writer_room(w);

	memset(at, pad, 64);
	at += digits > width ? digits : width;
	sift_writer_done(w, at);
	return at;
}

/* Returns the start of the digits, which end at @end. */
static inline char *write_digits(char *end, uint64_t value)
{
#define TENS(t) #t "0" #t "1" #t "2" #t "3" #t "4" #t "5" #t "6" #t "7" #t "8" #t "9"
	static const char pairs[] =
		TENS(0) TENS(1) TENS(2) TENS(3) TENS(4) TENS(5) TENS(6) TENS(7) TENS(8) TENS(9);

	for (; value >= 100; value /= 100)
		memcpy(end -= 2, &pairs[value % 100 * 2], 2);
	if (value >= 10)
		memcpy(end -= 2, &pairs[value * 2], 2);
	else
		*--end = '0' + value;
	return end;
}

void sift_put_decimal(struct sift_writer *w, uint64_t value, unsigned width, char pad)
{
	write_digits(open_field(w, count_digits(value), width, pad), value);
}

void sift_put_signed(struct sift_writer *w, int64_t value, unsigned width)
{
	uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
	char *start = write_digits(open_field(w, count_digits(size) + (value < 0), width, ' '), size);

	if (value < 0)
		start[-1] = '-';
}

void sift_put_hex(struct sift_writer *w, uint64_t value, unsigned width, char pad)
{
	char *end = open_field(w, (67 - __builtin_clzll(value | 1)) / 4, width, pad);

	do
		*--end = "0123456789abcdef"[value & 15];
	while (value >>= 4);
}

void sift_put_hex_bytes(struct sift_writer *w, struct sift_bytes bytes)
{
	for (size_t i = 0; i < bytes.len; i++)
		sift_put_hex(w, bytes.at[i], 2, '0');
}
