/* Tracepoint formats, from a recording's tracing data, and the fields of samples through them. */
#pragma once

#include "reader/base/cursor.h"
#include "reader/base/map.h"
#include "reader/base/tree.h"

enum sift_field_shape {
	SIFT_FIELD_NUMBER,
	SIFT_FIELD_POINTER,
	SIFT_FIELD_TEXT,
	SIFT_FIELD_NUMBERS, /* an array, of `item_size` each */
	SIFT_FIELD_BYTES,
};

enum sift_field_place {
	SIFT_FIELD_INLINE,
	SIFT_FIELD_TO_END,   /* a flexible array */
	SIFT_FIELD_DATA_LOC, /* a u32 of length << 16 | offset in the payload */
	SIFT_FIELD_REL_LOC,  /* the same, with the offset counted from the end of that u32 */
};

struct sift_field {
	const char *name;
	uint32_t offset, size, item_size;
	enum sift_field_shape shape;
	enum sift_field_place place;
	bool is_signed;
};

struct sift_tracepoint {
	uint64_t id;
	const char *system, *name;
	struct sift_field *fields; /* the common_* ones first */
	uint32_t field_count;
	uint32_t fixed_size;           /* a payload this long holds every inline field */
	uint8_t long_size;             /* in the recorder */
	bool varies;                   /* it has fields that are not inline */
	struct sift_text format;       /* the whole description */
	struct sift_text print_format; /* what follows "print fmt: " */
};

/* All zeros is an empty set. */
struct sift_tracing {
	SIFT_VEC(struct sift_tracepoint *) tracepoints;
	struct sift_map by_id;
	struct sift_bytes data; /* the last that was read, unless that was damaged */
	struct sift_arena arena;
};

/*
 * Adds the formats in @data, copying what it keeps. Returns 1; 0 if the data is damaged, in which case the
 * formats before the damage are kept; or -1 when out of memory.
 */
int sift_tracing_read(struct sift_tracing *tracing, struct sift_bytes data);
void sift_tracing_free(struct sift_tracing *tracing);

/* NULL if it has none of that name. */
const struct sift_field *sift_tracepoint_field(const struct sift_tracepoint *tp, struct sift_text name);

/* The calls below want a @payload of at least the tracepoint's fixed_size, which the reader sees to. */

/* For SIFT_FIELD_NUMBER and SIFT_FIELD_POINTER. */
static SIFT_INLINE int64_t sift_field_int(const struct sift_field *field, struct sift_bytes payload,
                                          bool swap)
{
	const uint8_t *at = payload.at + field->offset;

	if (field->size == 4)
		return field->is_signed ? (int32_t)sift_load_u32(at, swap) : (int64_t)sift_load_u32(at, swap);
	return field->is_signed ? sift_load_int(at, field->size, swap)
	                        : (int64_t)sift_load_uint(at, field->size, swap);
}

/* Where any field's data is. It is cut short at the end of the payload. */
static SIFT_INLINE struct sift_bytes sift_field_bytes(const struct sift_field *field,
                                                      struct sift_bytes payload, bool swap)
{
	size_t offset = field->offset, len = payload.len;

	if (field->place == SIFT_FIELD_INLINE)
		return (struct sift_bytes){ payload.at + offset, field->size };
	if (field->place != SIFT_FIELD_TO_END) {
		uint32_t location = sift_load_u32(payload.at + offset, swap);

		len = location >> 16;
		offset = (location & 0xffff) + (field->place == SIFT_FIELD_REL_LOC ? offset + 4 : 0);
	}
	offset = sift_min(offset, payload.len);
	return (struct sift_bytes){ payload.at + offset, sift_min(len, payload.len - offset) };
}

/* Any field as a typed value, which borrows from @payload and @tree. */
struct sift_value sift_field_value(const struct sift_field *field, struct sift_bytes payload, bool swap,
                                   struct sift_tree *tree);

/* Whether it is one of the fields that the kernel puts before every tracepoint's own. */
static inline bool sift_field_is_common(const struct sift_field *field)
{
	return sift_starts_with(field->name, "common_");
}
