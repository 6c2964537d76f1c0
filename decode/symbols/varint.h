/* Numbers of seven bits to a byte, the lowest first: DWARF's LEB128, and Go's varints. */
#pragma once

#include "reader/base/cursor.h"

/* Bits beyond 64 are dropped. */
static inline uint64_t sift_take_varint(struct sift_cursor *c)
{
	uint64_t value = 0;

	for (unsigned shift = 0;; shift = sift_min(shift + 7, 64U)) {
		uint8_t byte = sift_take_u8(c);

		if (shift < 64)
			value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
}
