#include "reader/header/protobuf.h"

enum wire_type {
	VARINT = 0,
	FIXED_64 = 1,
	SIZED = 2,
	FIXED_32 = 5,
};

static uint64_t take_varint(struct sift_cursor *c)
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

bool sift_protobuf_next(struct sift_cursor *c, struct sift_protobuf_field *field)
{
	uint64_t key;

	if (!c->left || c->overrun)
		return false;
	key = take_varint(c);
	*field = (struct sift_protobuf_field){ .number = key >> 3 };
	switch (key & 7) {
	case VARINT:
		field->value = take_varint(c);
		break;
	case FIXED_64:
		field->bytes = sift_take(c, 8);
		break;
	case SIZED:
		field->bytes = sift_take(c, take_varint(c));
		break;
	case FIXED_32:
		field->bytes = sift_take(c, 4);
		break;
	default:
		c->overrun = true;
	}
	return !c->overrun;
}
