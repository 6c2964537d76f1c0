/* Numbers of seven bits to a byte, the lowest first: DWARF's LEB128, and the varints of Go and protobuf. */
#pragma once

#include "reader/base/cursor.h"

/* One of more than ten bytes overruns the cursor. */
static inline uint64_t sift_take_varint(struct sift_cursor *c)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = sift_take_u8(c);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	c->overrun = true;
	return 0;
}
