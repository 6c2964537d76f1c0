/* Numbers of seven bits to a byte, the lowest first, as Protocol Buffers, Thrift and Parquet have them. */
#pragma once

#include "export/formats/writer.h"

static inline void sift_put_varint(struct sift_writer *w, uint64_t value)
{
	char *at = sift_writer_room(w);

	for (; value >= 0x80; value >>= 7)
		*at++ = value | 0x80;
	*at++ = value;
	sift_writer_done(w, at);
}

/* The sign goes in the lowest bit, so that a small negative number is short too. */
static inline void sift_put_zigzag(struct sift_writer *w, int64_t value)
{
	sift_put_varint(w, value < 0 ? ~((uint64_t)value << 1) : (uint64_t)value << 1);
}
