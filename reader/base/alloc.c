#include "reader/base/alloc.h"
#include "reader/base/util.h"

#include <stdlib.h>

SIFT_APART void *sift_realloc(void *old, size_t count, size_t size)
{
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes))
		return NULL;
	return realloc(old, bytes ? bytes : 1);
}

void sift_free(void *memory)
{
	free(memory);
}
