/* The bytes of a stream that have arrived and are not yet used. All zeros is empty. */
#pragma once

#include "reader/base/vec.h"

struct sift_window {
	SIFT_VEC(uint8_t) buffer;
	size_t used;
};

static inline struct sift_bytes sift_window_bytes(const struct sift_window *window)
{
	size_t len = window->buffer.len - window->used;

	return (struct sift_bytes){ len ? window->buffer.at + window->used : NULL, len };
}

/* Room for @size more bytes; add those that arrive to buffer.len. NULL when out of memory. */
static inline uint8_t *sift_window_room(struct sift_window *window, size_t size)
{
	if (window->used) {
		window->buffer.len -= window->used;
		memmove(window->buffer.at, window->buffer.at + window->used, window->buffer.len);
		window->used = 0;
	}
	if (!sift_vec_reserve(&window->buffer, window->buffer.len + size))
		return NULL;
	return window->buffer.at + window->buffer.len;
}
