#include "reader/base/arena.h"

#include <stdarg.h>
#include <stdio.h>

#include "reader/base/alloc.h"

#define FIRST_BLOCK (4 * SIFT_KIB)
#define LARGEST_BLOCK SIFT_MIB

struct sift_arena_block {
	struct sift_arena_block *next;
	_Alignas(8) char bytes[];
};

static bool add_block(struct sift_arena *arena, size_t at_least)
{
	size_t usual = sift_min(sift_max(2 * arena->block_size, FIRST_BLOCK), LARGEST_BLOCK);
	size_t size = sift_max(usual, at_least);
	struct sift_arena_block *block = sift_alloc(1, sizeof *block + size);

	if (!block)
		return false;
	block->next = arena->blocks;
	arena->blocks = block;
	arena->spare = block->bytes;
	arena->spare_size = arena->block_size = size;
	return true;
}

SIFT_APART void *sift_arena_alloc(struct sift_arena *arena, size_t count, size_t size)
{
	size_t len;
	char *memory;

	if (__builtin_mul_overflow(count, size, &len) || len > SIZE_MAX / 4)
		return NULL;
	len = (len + 7) & ~(size_t)7;
	if ((len > arena->spare_size || !arena->spare) && !add_block(arena, len))
		return NULL;
	memory = arena->spare;
	arena->spare += len;
	arena->spare_size -= len;
	return memset(memory, 0, len);
}

void *sift_arena_copy(struct sift_arena *arena, const void *bytes, size_t len)
{
	void *copy = sift_arena_alloc(arena, len + 1, 1);

	return copy && len ? memcpy(copy, bytes, len) : copy;
}

char *sift_arena_printf(struct sift_arena *arena, const char *format, ...)
{
	va_list args;
	size_t size;
	char *text;

	va_start(args, format);
	size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
	va_end(args);
	text = sift_arena_alloc(arena, size, 1);
	if (!text)
		return NULL;
	va_start(args, format);
	vsnprintf(text, size, format, args);
	va_end(args);
	return text;
}

static void free_blocks(struct sift_arena_block *block)
{
	while (block) {
		struct sift_arena_block *next = block->next;

		sift_free(block);
		block = next;
	}
}

void sift_arena_reset(struct sift_arena *arena)
{
	if (!arena->blocks)
		return;
	free_blocks(arena->blocks->next);
	arena->blocks->next = NULL;
	arena->spare = arena->blocks->bytes;
	arena->spare_size = arena->block_size;
}

void sift_arena_free(struct sift_arena *arena)
{
	free_blocks(arena->blocks);
	*arena = (struct sift_arena){ 0 };
}
