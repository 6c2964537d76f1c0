#include "reader/base/intern.h"

#include <string.h>

const struct sift_interned *sift_intern(struct sift_intern *set, const void *bytes, size_t len)
{
	uint64_t hash = sift_hash_bytes(bytes, len);
	struct sift_interned *first = sift_map_get(&set->by_hash, hash), *entry;

	for (entry = first; entry; entry = entry->same_hash)
		if (entry->len == len && !memcmp(entry->bytes, bytes, len))
			return entry;
	entry = sift_arena_alloc(&set->arena, 1, sizeof *entry + len + 1);
	if (!entry || !sift_map_put(&set->by_hash, hash, entry))
		return NULL;
	entry->same_hash = first;
	entry->id = set->count++;
	entry->len = len;
	memcpy(entry->bytes, bytes, len);
	return entry;
}

void sift_intern_free(struct sift_intern *set)
{
	sift_map_free(&set->by_hash);
	sift_arena_free(&set->arena);
	set->count = 0;
}
