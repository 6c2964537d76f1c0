#include "reader/header/protobuf.h"

#include "reader/base/varint.h"

enum wire_type {
	VARINT = 0,
	FIXED_64 = 1,
	SIZED = 2,
	FIXED_32 = 5,
};

bool sift_protobuf_next(struct sift_cursor *c, struct sift_protobuf_field *field)
{
	uint64_t key;

	if (!c->left || c->overrun)
		return false;
	key = sift_take_varint(c);
	*field = (struct sift_protobuf_field){ .number = key >> 3 };
	switch (key & 7) {
	case VARINT:
		field->value = sift_take_varint(c);
		break;
	case FIXED_64:
		field->bytes = sift_take(c, 8);
		break;
	case SIZED:
		field->bytes = sift_take(c, sift_take_varint(c));
		break;
	case FIXED_32:
		field->bytes = sift_take(c, 4);
		break;
	default:
		c->overrun = true;
	}
	return !c->overrun;
}
