/* A typed value: a cell of a table, or a field of a record. It borrows any text, bytes or items. */
#pragma once

#include "reader/base/text.h"

enum sift_kind {
	SIFT_NULL, /* unknown, or not the same throughout a group */
	SIFT_BOOL,
	SIFT_INT,
	SIFT_UINT,
	SIFT_HEX, /* an address or a bit mask */
	SIFT_REAL,
	SIFT_TEXT,
	SIFT_BLOB,
	SIFT_LIST,   /* `len` values in `items` */
	SIFT_OBJECT, /* `len` named values in `members` */
};

struct sift_value {
	enum sift_kind kind;
	uint32_t len;
	union {
		int64_t i;
		uint64_t u; /* also for SIFT_BOOL and SIFT_HEX */
		double real;
		const char *text;
		const uint8_t *blob;
		const struct sift_value *items;
		const struct sift_member *members;
	};
};

struct sift_member {
	const char *name;
	struct sift_value value;
};

/* With no member left out, the compiler need not clear a row of these before it fills them. */
#define sift_null() ((struct sift_value){ .kind = SIFT_NULL, .len = 0, .u = 0 })
#define sift_bool(value) ((struct sift_value){ .kind = SIFT_BOOL, .len = 0, .u = !!(value) })
#define sift_int(value) ((struct sift_value){ .kind = SIFT_INT, .len = 0, .i = (value) })
#define sift_uint(value) ((struct sift_value){ .kind = SIFT_UINT, .len = 0, .u = (value) })
#define sift_hex(value) ((struct sift_value){ .kind = SIFT_HEX, .len = 0, .u = (value) })
#define sift_real(value) ((struct sift_value){ .kind = SIFT_REAL, .len = 0, .real = (value) })
#define sift_list(values, count) ((struct sift_value){ .kind = SIFT_LIST, .len = (count), .items = (values) })
#define sift_object(named, count) \
	((struct sift_value){ .kind = SIFT_OBJECT, .len = (count), .members = (named) })

/* @value if @known, else null. */
#define sift_if(known, value) ((known) ? (value) : sift_null())

static inline struct sift_value sift_text_value(struct sift_text text)
{
	return (struct sift_value){ .kind = SIFT_TEXT, .len = text.len, .text = text.at };
}

/* Empty unless @value is text. */
static inline struct sift_text sift_value_text(struct sift_value value)
{
	return value.kind == SIFT_TEXT ? (struct sift_text){ value.text, value.len } : sift_text_of("");
}

static inline struct sift_value sift_blob(struct sift_bytes bytes)
{
	return (struct sift_value){ .kind = SIFT_BLOB, .len = bytes.len, .blob = bytes.at };
}

/* Null for NULL. */
static inline struct sift_value sift_string(const char *string)
{
	return sift_if(string, sift_text_value(sift_text_of(string)));
}

/* A pid, tid or CPU number, where -1 means unknown. */
static inline struct sift_value sift_id(int64_t id)
{
	return sift_if(id >= 0, sift_int(id));
}

/* The member @name of @object, or null. */
static inline struct sift_value sift_member(struct sift_value object, const char *name)
{
	for (uint32_t i = 0; object.kind == SIFT_OBJECT && i < object.len; i++)
		if (!strcmp(object.members[i].name, name))
			return object.members[i].value;
	return sift_null();
}
