#include "tests/support/alloc.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>

#include "reader/base/alloc.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct alloc_counts counts;
static size_t failing_call, bytes_in_use;

void alloc_restart(size_t failing)
{
	failing_call = failing;
	counts.calls = 0;
	counts.peak_bytes = bytes_in_use;
}

struct alloc_counts alloc_counts(void)
{
	return counts;
}

static void *resize(void *old, size_t bytes)
{
	size_t old_bytes = malloc_usable_size(old);
	int fresh = !old;
	void *memory = realloc(old, bytes ?: 1);

	if (!memory)
		return NULL;
	counts.blocks += fresh;
	bytes_in_use += malloc_usable_size(memory) - old_bytes;
	if (counts.peak_bytes < bytes_in_use)
		counts.peak_bytes = bytes_in_use;
	return memory;
}

void *sift_realloc(void *old, size_t count, size_t size)
{
	void *memory = NULL;
	size_t bytes;

	pthread_mutex_lock(&lock);
	if (++counts.calls == failing_call || __builtin_mul_overflow(count, size, &bytes))
		errno = ENOMEM;
	else
		memory = resize(old, bytes);
	pthread_mutex_unlock(&lock);
	return memory;
}

void sift_free(void *memory)
{
	pthread_mutex_lock(&lock);
	counts.blocks -= memory != NULL;
	bytes_in_use -= malloc_usable_size(memory);
	pthread_mutex_unlock(&lock);
	free(memory);
}
