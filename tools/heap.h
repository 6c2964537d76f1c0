/* Tells the C library how to get memory from the kernel, and which blocks to give back as they are freed. */
#pragma once

#include <malloc.h>

#include "reader/base/huge.h"

/* Left alone, glibc would raise this size as it goes, and then keep every array that has been outgrown. */
#define SIFT_LARGE_BLOCK (128 * SIFT_KIB)
/* Each of many recordings wants the blocks that the one before it freed, and a fresh page costs a fault. */
#define SIFT_LARGE_BLOCK_AMONG_MANY (4 * SIFT_MIB)

static inline void sift_heap_give_back_from(int size SIFT_UNUSED)
{
#ifdef M_MMAP_THRESHOLD
	mallopt(M_MMAP_THRESHOLD, size);
	mallopt(M_TRIM_THRESHOLD, 4 * size);
#endif
}

#define SIFT_HUGE_HEAP (16 * SIFT_MIB)

/*
 * Page faults take a fifth of the time of a short recording, so this asks for huge pages under the first
 * blocks. glibc takes even large ones from there, until that room is used up.
 */
static inline void sift_heap_begin_with_huge_pages(void)
{
#ifdef M_MMAP_THRESHOLD
	sift_heap_give_back_from(SIFT_HUGE_HEAP + SIFT_HUGE_PAGE);
	sift_free(sift_alloc_huge(SIFT_HUGE_HEAP));
	mallopt(M_MMAP_THRESHOLD, SIFT_LARGE_BLOCK);
#endif
}
