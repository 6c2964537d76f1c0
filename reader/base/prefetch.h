/* Hints to the processor's caches. An address may be anywhere, even past the end of what it was made from. */
#pragma once

#include <stdint.h>

#define SIFT_CACHE_LINE 64

static inline void sift_prefetch(uintptr_t address)
{
	__builtin_prefetch((const void *)address); /* NOLINT(performance-no-int-to-ptr) */
}

/* Most of a record. */
static inline void sift_prefetch_two_lines(const void *at)
{
	sift_prefetch((uintptr_t)at);
	sift_prefetch((uintptr_t)at + SIFT_CACHE_LINE);
}

/* Compilers leave x86's instruction for it unused, though the processors that lack it pass over it. */
static inline void sift_prefetch_for_writing(uintptr_t address)
{
#ifdef __x86_64__
	__asm__("prefetchw (%0)" : : "r"(address));
#else
	__builtin_prefetch((const void *)address, 1); /* NOLINT(performance-no-int-to-ptr) */
#endif
}
