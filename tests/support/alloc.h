/* Controls for the allocator that takes the place of reader/base/alloc.c in tests. */
#pragma once

#include <stddef.h>

struct alloc_counts {
	size_t calls;      /* to sift_realloc(), since alloc_restart() */
	size_t blocks;     /* not yet freed */
	size_t peak_bytes; /* the most in use at once, since alloc_restart() */
};

/* Starts to count anew. Call number @failing, from 1, is refused; with 0, none is. */
void alloc_restart(size_t failing);
struct alloc_counts alloc_counts(void);
