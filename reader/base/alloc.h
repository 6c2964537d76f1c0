/*
 * All of perfsift's heap memory comes from sift_realloc() and returns through sift_free(). Tests link their
 * own pair in place of alloc.c, to fail each allocation in turn.
 */
#pragma once

#include <stddef.h>
#include <string.h>

/* As realloc(), for @count items of @size bytes. NULL, with @old untouched, when out of memory. */
void *sift_realloc(void *old, size_t count, size_t size);
void sift_free(void *memory);

static inline void *sift_alloc(size_t count, size_t size)
{
	return sift_realloc(NULL, count, size);
}

static inline void *sift_zalloc(size_t count, size_t size)
{
	void *memory = sift_alloc(count, size);

	return memory ? memset(memory, 0, count * size) : NULL;
}
