/*
 * A set of byte strings, each kept once, so that equal ones have equal addresses and a dense number.
 * All zeros is empty.
 */
#pragma once

#include "reader/base/arena.h"
#include "reader/base/map.h"

struct sift_interned {
	struct sift_interned *same_hash;
	uint32_t id; /* from 0, in order of arrival */
	uint32_t len;
	_Alignas(8) char bytes[]; /* with a NUL added */
};

struct sift_intern {
	struct sift_map by_hash;
	struct sift_arena arena;
	uint32_t count;
};

/* The set's copy of @bytes, which lives as long as the set. NULL when out of memory. */
const struct sift_interned *sift_intern(struct sift_intern *set, const void *bytes, size_t len);
void sift_intern_free(struct sift_intern *set);

static inline const char *sift_intern_text(struct sift_intern *set, struct sift_text text)
{
	const struct sift_interned *entry = sift_intern(set, text.at, text.len);

	return entry ? entry->bytes : NULL;
}

/* The number of what sift_intern_text() returned. */
static inline uint32_t sift_interned_id(const char *text)
{
	return sift_container(text, const struct sift_interned, bytes)->id;
}
