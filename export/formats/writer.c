#include "export/formats/writer.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "export/formats/digits.h"
#include "reader/base/alloc.h"
#include "reader/base/file.h"

#define FILE_BUFFER (128 * SIFT_KIB)
/* To fill a fixed size with padding is quicker than the exact one. */
#define WIDEST_FIELD 64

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

/* A number's length is known only once it is written, so one that proves too short is written again. */
static inline void put_number(struct sift_writer *w, bool is_negative, uint64_t size, unsigned width,
                              char pad)
{
	unsigned digits = pad == '0' && width ? sift_min(width, 8) : 1;
	char *at = sift_writer_room(w), *end = sift_write_decimal(at + is_negative, size, digits);

	if (end < at + width) {
		memset(at, pad, WIDEST_FIELD);
		at += at + width - end;
		end = sift_write_decimal(at + is_negative, size, digits);
	}
	if (is_negative)
		*at = '-';
	sift_writer_done(w, end);
}

void sift_put_decimal(struct sift_writer *w, uint64_t value, unsigned width, char pad)
{
	put_number(w, false, value, width, pad);
}

void sift_put_signed(struct sift_writer *w, int64_t value, unsigned width)
{
	put_number(w, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value, width, ' ');
}

void sift_put_hex(struct sift_writer *w, uint64_t value, unsigned width, char pad)
{
	char *at = sift_writer_room(w);

	memset(at, pad, WIDEST_FIELD);
	sift_writer_done(w, sift_write_hex(at + width - sift_min(width, sift_hex_length(value)), value));
}

void sift_put_hex_bytes(struct sift_writer *w, struct sift_bytes bytes)
{
	for (size_t i = 0; i < bytes.len; i++)
		sift_put_hex(w, bytes.at[i], 2, '0');
}
