#include "reader/base/map.h"

#include "reader/base/alloc.h"

#define MOST_UNSALTED_SLOTS 1024

/* The loader puts the program at a random address. */
uint64_t sift_hash_salt(void)
{
	static const char anchor;

	return sift_hash_mix(sift_hash_mix(0, (uintptr_t)&anchor), 0);
}

static SIFT_COLD bool grow(struct sift_map *map)
{
	struct sift_map bigger = { .len = map->len, .cap = map->cap ? 2 * map->cap : 16 };

	bigger.shift = __builtin_clzll(bigger.cap - 1);
	bigger.salt = bigger.cap > MOST_UNSALTED_SLOTS ? sift_hash_salt() : 0;
	bigger.slots = sift_zalloc(bigger.cap, sizeof *bigger.slots);
	if (!bigger.slots)
		return false;
	sift_map_each(slot, map)
		*sift_map_probe(&bigger, slot->key) = *slot;
	sift_free(map->slots);
	*map = bigger;
	return true;
}

/* A collision costs a mispredicted branch, so a map stays sparse while that takes little memory. */
static bool is_full(const struct sift_map *map)
{
	return (map->cap < MOST_UNSALTED_SLOTS ? 8 : 2) * (map->len + 1) > map->cap;
}

bool sift_map_put(struct sift_map *map, uint64_t key, void *value)
{
	struct sift_map_slot *slot;

	if (is_full(map) && !grow(map))
		return false;
	slot = sift_map_probe(map, key);
	if (!slot->value)
		map->len++;
	*slot = (struct sift_map_slot){ key, value };
	return true;
}

/* The entries that follow it are put again, since a search would otherwise stop at the hole. */
void sift_map_remove(struct sift_map *map, uint64_t key)
{
	struct sift_map_slot *slot = map->slots ? sift_map_probe(map, key) : NULL;

	if (!slot || !slot->value)
		return;
	slot->value = NULL;
	map->len--;
	for (size_t i = slot - map->slots; map->slots[i = (i + 1) & (map->cap - 1)].value;) {
		struct sift_map_slot moved = map->slots[i];

		map->slots[i].value = NULL;
		*sift_map_probe(map, moved.key) = moved;
	}
}

void sift_map_free(struct sift_map *map)
{
	sift_free(map->slots);
	*map = (struct sift_map){ 0 };
}

/* Each word is salted by itself. Otherwise a change in one could be undone by the next, whatever the salt. */
uint64_t sift_hash_bytes(const void *bytes, size_t len)
{
	const char *at = bytes;
	uint64_t salt = sift_hash_salt(), hash = sift_hash_mix(salt, len), word;

	for (; len >= sizeof word; at += sizeof word, len -= sizeof word) {
		memcpy(&word, at, sizeof word);
		hash = sift_hash_mix(hash, sift_hash_mix(salt, word));
	}
	for (word = 0; len; len--)
		word = word << 8 | (uint8_t)*at++;
	return sift_hash_mix(hash, word);
}
