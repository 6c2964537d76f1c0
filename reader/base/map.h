/* A hash map from u64 to a pointer that is never NULL. All zeros is empty. It does not own the values. */
#pragma once

#include <string.h>

#include "reader/base/util.h"

struct sift_map_slot {
	uint64_t key;
	void *value;
};

struct sift_map {
	struct sift_map_slot *slots;
	size_t len, cap; /* cap is a power of two, and at least twice len */
	unsigned shift;  /* 64 - log2(cap) */
	uint64_t salt;   /* 0 while the map is too small for collisions to matter */
};

/* Fibonacci hashing: the top bits of the product spread runs of ids and of addresses evenly. */
static inline size_t sift_hash_top_bits(uint64_t key, unsigned bits)
{
	return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

/* The slot that holds @key, or the empty one that would. The map must have slots. */
static inline struct sift_map_slot *sift_map_probe(const struct sift_map *map, uint64_t key)
{
	size_t i = sift_hash_top_bits(key ^ map->salt, 64 - map->shift);

	while (sift_unlikely(map->slots[i].key != key && map->slots[i].value))
		i = (i + 1) & (map->cap - 1);
	return &map->slots[i];
}

static inline void *sift_map_get(const struct sift_map *map, uint64_t key)
{
	return map->slots ? sift_map_probe(map, key)->value : NULL;
}

/*
 * For values that begin with a key of their own, of @size bytes and with no padding. If none has @key, gives
 * NULL and leaves in *@hash where to put one: keys whose hashes collide take the next free one.
 */
static inline void *sift_map_find(const struct sift_map *map, uint64_t *hash, const void *key, size_t size)
{
	void *value;

	while ((value = sift_map_get(map, *hash)) && memcmp(value, key, size) != 0)
		++*hash;
	return value;
}

/* Adds or replaces. False when out of memory. */
bool sift_map_put(struct sift_map *map, uint64_t key, void *value);
void sift_map_remove(struct sift_map *map, uint64_t key);
void sift_map_free(struct sift_map *map);

/* Declares @slot, and points it to each entry in an order that differs between runs. */
#define sift_map_each(slot, map)                                                                         \
	for (struct sift_map_slot * (slot) = (map)->slots; (slot) && (slot) < (map)->slots + (map)->cap; \
	     (slot)++)                                                                                   \
		if ((slot)->value)

/* One key out of two numbers. Distinct pairs can collide. */
static inline uint64_t sift_hash_mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0xff51afd7ed558ccd);
	return hash ^ hash >> 32;
}

/*
 * A number that the author of a file cannot know, and so cannot choose keys that collide. It stays the same
 * while the process lives. No result may depend on it, nor on sift_hash_bytes().
 */
uint64_t sift_hash_salt(void);
uint64_t sift_hash_bytes(const void *bytes, size_t len);
