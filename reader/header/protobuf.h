/* The wire format of Protocol Buffers, one field at a time. */
#pragma once

#include "reader/base/cursor.h"

/* A field has a varint's value or else bytes, such as a string or a message. The other is zero. */
struct sift_protobuf_field {
	uint64_t number, value;
	struct sift_bytes bytes;
};

/* False at the end of the message, and if it is damaged, in which case the cursor overruns. */
bool sift_protobuf_next(struct sift_cursor *c, struct sift_protobuf_field *field);
