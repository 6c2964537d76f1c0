/*
 * AddressSanitizer cannot see a read past the end of a mapped file, as long as it stays within the page. So
 * the fuzzers are linked with --wrap, and get a copy on the heap in place of each mapping.
 */
#include <sys/mman.h>

#include "reader/base/file.h"
#include "tests/support/test.h"

/* NOLINTBEGIN(bugprone-reserved-identifier, misc-unused-parameters): the linker sets the names and types */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"

void *__wrap_mmap64(void *address, size_t len, int protection, int flags, int fd, off_t offset)
{
	void *copy = must_calloc(len, 1);

	if (fd < 0 || sift_read_at(fd, copy, len, offset))
		return copy;
	free(copy);
	return MAP_FAILED;
}

int __wrap_munmap(void *address, size_t len)
{
	free(address);
	return 0;
}

int __wrap_madvise(void *address, size_t len, int advice)
{
	return 0;
}
/* NOLINTEND(bugprone-reserved-identifier, misc-unused-parameters) */
