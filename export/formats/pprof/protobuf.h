/* Writes the fields of Protocol Buffers. */
#pragma once

#include "export/formats/varint.h"

/* A 0 goes without saying. */
static inline void sift_protobuf_put_number(struct sift_writer *w, unsigned field, uint64_t value)
{
	if (!value)
		return;
	sift_put_varint(w, field << 3);
	sift_put_varint(w, value);
}

static inline void sift_protobuf_put_bytes(struct sift_writer *w, unsigned field, struct sift_text bytes)
{
	sift_put_varint(w, field << 3 | 2);
	sift_put_varint(w, bytes.len);
	sift_put_text(w, bytes);
}

/* Moves a message, or packed numbers, out of @inner. A failure of that becomes one of @w. */
static inline void sift_protobuf_put_nested(struct sift_writer *w, unsigned field, struct sift_writer *inner)
{
	sift_protobuf_put_bytes(w, field, sift_writer_text(inner));
	w->error = w->error ? w->error : inner->error;
	inner->len = 0;
}
