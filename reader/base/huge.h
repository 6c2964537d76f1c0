/* Memory on huge pages, which saves page faults and misses of the TLB. */
#pragma once

#include <sys/mman.h>

#include "reader/base/alloc.h"
#include "reader/base/util.h"

#define SIFT_HUGE_PAGE (2 * SIFT_MIB)

/* As sift_alloc(), for several huge pages. Each takes memory only once it is used. */
static inline void *sift_alloc_huge(size_t size)
{
	char *memory = sift_alloc(size, 1);

	if (memory)
		madvise(memory + -(uintptr_t)memory % SIFT_HUGE_PAGE, size - SIFT_HUGE_PAGE, MADV_HUGEPAGE);
	return memory;
}
