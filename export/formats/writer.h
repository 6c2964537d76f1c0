/*
 * Buffered output, with number formatting far quicker than printf's. Failure sticks, and later output is
 * dropped, so a caller writes freely and checks once in a while. All zeros is a writer to memory.
 */
#pragma once

#include <errno.h>

#include "reader/base/error.h"
#include "reader/base/text.h"

/* The most that one call of sift_writer_room() may ask for. */
#define SIFT_WRITER_ROOM 256

/* The errno of an outlet that would wait no longer. */
#define SIFT_GAVE_UP ECANCELED

/* A way out for a program that may not wait on a reader for ever. */
struct sift_outlet {
	/* Returns how many bytes it wrote, and sets errno if that is fewer than @size. */
	size_t (*write)(struct sift_outlet *outlet, int fd, const void *bytes, size_t size);
};

struct sift_writer {
	char *at;
	size_t len, cap;
	const char *name; /* of the file, for messages; NULL if the output stays in memory */
	int fd;
	struct sift_outlet *outlet;   /* NULL for plain writes */
	uint64_t sent;                /* the bytes that the outlet has passed on */
	int error;                    /* the first errno */
	bool flushed;                 /* something has gone to the file */
	char scrap[SIFT_WRITER_ROOM]; /* takes the output when no buffer could be had */
};

static inline struct sift_writer sift_writer_to(int fd, const char *name)
{
	return (struct sift_writer){ .fd = fd, .name = name };
}

void sift_writer_flush(struct sift_writer *w);
/* Flushes, and writes @bytes to the file without a copy. */
void sift_writer_send(struct sift_writer *w, const void *bytes, size_t len);
/* Returns 0, or -1 if anything has been dropped. */
int sift_writer_explain(const struct sift_writer *w, struct sift_error *err);
/* Does not flush. */
void sift_writer_free(struct sift_writer *w);

static inline int sift_writer_check(const struct sift_writer *w, struct sift_error *err)
{
	return sift_unlikely(w->error) ? sift_writer_explain(w, err) : 0;
}

/* What a writer to memory holds. */
static inline struct sift_text sift_writer_text(const struct sift_writer *w)
{
	return (struct sift_text){ w->at ? w->at : "", w->len };
}

void sift_writer_make_room(struct sift_writer *w);

/* Where to put up to SIFT_WRITER_ROOM bytes. Then pass their end to sift_writer_done(). */
static inline char *sift_writer_room(struct sift_writer *w)
{
	if (sift_unlikely(w->cap - w->len < SIFT_WRITER_ROOM))
		sift_writer_make_room(w);
	return w->at + w->len;
}

static inline void sift_writer_done(struct sift_writer *w, const char *end)
{
	w->len = end - w->at;
}

void sift_put_long(struct sift_writer *w, const char *bytes, size_t len);

static inline void sift_put(struct sift_writer *w, const void *bytes, size_t len)
{
	if (sift_unlikely(len >= w->cap - w->len)) {
		sift_put_long(w, bytes, len);
		return;
	}
	memcpy(w->at + w->len, bytes, len);
	w->len += len;
}

static inline void sift_put_text(struct sift_writer *w, struct sift_text text)
{
	sift_put(w, text.at, text.len);
}

static inline void sift_put_string(struct sift_writer *w, const char *string)
{
	sift_put(w, string, strlen(string));
}

static inline void sift_put_char(struct sift_writer *w, char c)
{
	*sift_writer_room(w) = c;
	w->len++;
}

/* In pieces of a fixed size, which need no call and no branch on the exact length. */
static inline void sift_put_repeat(struct sift_writer *w, char c, size_t count)
{
	const size_t piece = 64;

	for (;; count -= piece) {
		memset(sift_writer_room(w), c, piece);
		w->len += sift_min(count, piece);
		if (count <= piece)
			return;
	}
}

SIFT_PRINTF(2) void sift_putf(struct sift_writer *w, const char *format, ...);

/* Numbers are padded on the left with @pad, to a @width of at most 64. */
void sift_put_decimal(struct sift_writer *w, uint64_t value, unsigned width, char pad);
void sift_put_signed(struct sift_writer *w, int64_t value, unsigned width);
/* With no "0x". */
void sift_put_hex(struct sift_writer *w, uint64_t value, unsigned width, char pad);
void sift_put_hex_bytes(struct sift_writer *w, struct sift_bytes bytes);

static inline void sift_put_uint(struct sift_writer *w, uint64_t value)
{
	sift_put_decimal(w, value, 0, ' ');
}
