/* Small macros and types that every layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SIFT_COUNT(array) (sizeof(array) / sizeof *(array))
#define SIFT_PRINTF(format_arg) __attribute__((format(printf, format_arg, (format_arg) + 1)))
#define SIFT_STRING_OF(tokens) #tokens
#define SIFT_STRING(macro) SIFT_STRING_OF(macro)
/* For a parameter that a callback has no use for. */
#define SIFT_UNUSED __attribute__((unused))
#define SIFT_COLD __attribute__((cold, noinline))
/* For a loop over all events: the stages that it calls are inlined into it, and so share registers. */
#define SIFT_HOT_LOOP __attribute__((flatten, noinline))
/* Keeps a rarer path out of such a loop. */
#define SIFT_APART __attribute__((noinline))
/* For a small function on the path of every event, or one that is worth a copy for each byte order. */
#define SIFT_INLINE inline __attribute__((always_inline))
#define sift_unlikely(condition) __builtin_expect(!!(condition), 0)
#define sift_container(member_ptr, type, member) ((type *)((char *)(member_ptr)-offsetof(type, member)))

#define SIFT_KIB ((size_t)1 << 10)
#define SIFT_MIB ((size_t)1 << 20)
#define SIFT_US UINT64_C(1000)
#define SIFT_MS UINT64_C(1000000)
#define SIFT_SECOND UINT64_C(1000000000)

/* Bytes that belong to someone else. */
struct sift_bytes {
	const uint8_t *at;
	size_t len;
};

/* Text that belongs to someone else. It need not end in a NUL, nor be valid UTF-8. */
struct sift_text {
	const char *at;
	size_t len;
};

static inline uint64_t sift_min(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t sift_max(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* -1, 0 or 1, as qsort() wants. */
#define sift_compare(a, b) (((a) > (b)) - ((a) < (b)))

/* The ending of a regular English noun after the number @count. */
static inline const char *sift_plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
