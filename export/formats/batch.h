/*
 * Rows that are kept for a while, with cells as SQLite has them: null, an integer of any kind, a real, a
 * blob, or text that is valid UTF-8. Lists and objects become JSON text. All zeros is empty.
 */
#pragma once

#include "export/formats/writer.h"
#include "reader/base/arena.h"
#include "reader/base/value.h"
#include "reader/base/vec.h"

struct sift_batch {
	SIFT_VEC(struct sift_value) cells; /* row after row */
	struct sift_arena bytes;
	struct sift_writer scratch;
};

/* Appends a copy of a row. False when out of memory. */
bool sift_batch_add(struct sift_batch *batch, const struct sift_value *cells, size_t width);
/* Keeps the memory. */
void sift_batch_clear(struct sift_batch *batch);
void sift_batch_free(struct sift_batch *batch);

static inline bool sift_kind_is_integer(enum sift_kind kind)
{
	return kind >= SIFT_BOOL && kind <= SIFT_HEX;
}

/* How to show an integer of a column of @kind. SQLite's are signed, and it has no truth values. */
static inline struct sift_value sift_stored_integer(enum sift_kind kind, int64_t value)
{
	return kind == SIFT_HEX ? sift_hex(value) : sift_int(value);
}
