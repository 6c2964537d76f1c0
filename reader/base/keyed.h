/*
 * A set of items that each begin with their key, such as the groups of a sum. A key is a whole number of
 * 64-bit words, with no padding. Items never move. All zeros is empty.
 */
#pragma once

#include "reader/base/arena.h"
#include "reader/base/map.h"
#include "reader/base/vec.h"

struct sift_keyed {
	SIFT_VEC(void *) all; /* in order of arrival; the owner may sort them */
	struct sift_map by_hash;
	struct sift_arena arena;
};

static inline uint64_t sift_keyed_hash(const void *key, size_t key_size)
{
	uint64_t hash = 0, word;

	for (size_t at = 0; at < key_size; at += sizeof word) {
		memcpy(&word, (const char *)key + at, sizeof word);
		hash = hash * UINT64_C(0xff51afd7ed558ccd) + word;
	}
	return hash;
}

/* NULL if no item has @key. */
static inline void *sift_keyed_find(const struct sift_keyed *set, const void *key, size_t key_size)
{
	uint64_t hash = sift_keyed_hash(key, key_size);

	return sift_map_find(&set->by_hash, &hash, key, key_size);
}

/* The item that has @key. A new one has @size bytes, all zeros but for the key. NULL when out of memory. */
static inline void *sift_keyed_get(struct sift_keyed *set, const void *key, size_t key_size, size_t size)
{
	uint64_t hash = sift_keyed_hash(key, key_size);
	void *item = sift_map_find(&set->by_hash, &hash, key, key_size);

	if (item)
		return item;
	item = sift_arena_alloc(&set->arena, 1, size);
	if (!item || !sift_vec_reserve(&set->all, set->all.len + 1) ||
	    !sift_map_put(&set->by_hash, hash, item))
		return NULL;
	set->all.at[set->all.len++] = item;
	return memcpy(item, key, key_size);
}

/* Declares @item, and points it to each item in turn. */
#define sift_keyed_each(item, type, set)                                                                \
	for (__typeof__(type) **item##_at = (void *)(set)->all.at, *(item);                             \
	     item##_at && (void **)item##_at < (set)->all.at + (set)->all.len && ((item) = *item##_at); \
	     item##_at++)

static inline void sift_keyed_free(struct sift_keyed *set)
{
	sift_vec_free(&set->all);
	sift_map_free(&set->by_hash);
	sift_arena_free(&set->arena);
}
