/* File descriptors: reads and writes that see the job through, and nameless temporary files. */
#pragma once

#include <sys/types.h>
#include <time.h>

#include "reader/base/error.h"

/* As read(), but waits out signals and descriptors that do not block. */
ssize_t sift_read_some(int fd, void *buffer, size_t size);
/* Both give false, with errno set, unless all @size bytes were moved. */
bool sift_read_at(int fd, void *buffer, size_t size, uint64_t offset);
bool sift_write_all(int fd, const void *bytes, size_t size);
/*
 * Copies the first @size bytes of a file to the heap, or as many as it has by now. Returns 1; 0, with errno
 * set, if it cannot be read or has become empty; or -1 when out of memory.
 */
int sift_read_whole(int fd, uint64_t size, struct sift_bytes *copy);

static inline bool sift_is_later(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* Opens a file in $TMPDIR that vanishes when it is closed. Returns its descriptor, or -1. */
int sift_temp_open(struct sift_error *err);
/* Fails if input that waits in such a file would take more than the limit, at @bytes. */
int sift_temp_allow(uint64_t bytes, struct sift_error *err);
/* Appends to such a file. */
int sift_temp_write(int fd, const void *bytes, size_t size, struct sift_error *err);
