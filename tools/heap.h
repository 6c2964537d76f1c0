/* Tells the C library which blocks of memory to give back to the kernel as they are freed. */
#pragma once

#include <malloc.h>

#include "reader/base/util.h"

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
