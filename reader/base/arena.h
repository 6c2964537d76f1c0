/* Memory for things that die together. All zeros is an empty arena. Calls give NULL when out of memory. */
#pragma once

#include "reader/base/util.h"

struct sift_arena {
	struct sift_arena_block *blocks;
	char *spare;
	size_t spare_size, block_size;
};

/* Zeroed memory for @count items, aligned for integers and pointers. */
void *sift_arena_alloc(struct sift_arena *arena, size_t count, size_t size);
#define sift_arena_new(arena, type) ((__typeof__(type) *)sift_arena_alloc(arena, 1, sizeof(type)))

/* A copy of @len bytes, with a NUL added. */
void *sift_arena_copy(struct sift_arena *arena, const void *bytes, size_t len);
SIFT_PRINTF(2) char *sift_arena_printf(struct sift_arena *arena, const char *format, ...);

static inline char *sift_arena_text(struct sift_arena *arena, struct sift_text text)
{
	return sift_arena_copy(arena, text.at, text.len);
}

/* Ends the life of all that was allocated, but keeps a block to use again. */
void sift_arena_reset(struct sift_arena *arena);
void sift_arena_free(struct sift_arena *arena);
