#include "reader/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "reader/base/alloc.h"
#include "reader/base/limits.h"

/* After a failed call: is it worth making again? */
static bool can_retry(int fd, short events)
{
	if (errno == EAGAIN)
		return poll(&(struct pollfd){ .fd = fd, .events = events }, 1, -1) >= 0 || errno == EINTR;
	return errno == EINTR;
}

ssize_t sift_read_some(int fd, void *buffer, size_t size)
{
	ssize_t got;

	do
		got = read(fd, buffer, size);
	while (got < 0 && can_retry(fd, POLLIN));
	return got;
}

bool sift_read_at(int fd, void *buffer, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = pread(fd, (char *)buffer + done, size - done, offset + done);

		if (got == 0)
			errno = EIO;
		if (got > 0)
			done += got;
		else if (errno != EINTR)
			return false;
	}
	return true;
}

int sift_read_whole(int fd, uint64_t size, struct sift_bytes *copy)
{
	uint8_t *at = size == (size_t)size ? sift_alloc(size, 1) : NULL;
	ssize_t got = 0;
	size_t len = 0;

	if (!at)
		return -1;
	while (len < size) {
		got = pread(fd, at + len, size - len, len);
		if (got > 0)
			len += got;
		else if (got == 0 || errno != EINTR)
			break;
	}
	if (got < 0 || !len) {
		int cause = got < 0 ? errno : ENODATA;

		sift_free(at);
		errno = cause;
		return 0;
	}
	*copy = (struct sift_bytes){ at, len };
	return 1;
}

bool sift_write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t put = write(fd, (const char *)bytes + done, size - done);

		if (put >= 0)
			done += put;
		else if (!can_retry(fd, POLLOUT))
			return false;
	}
	return true;
}

static const char *temp_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/tmp";
}

static int temp_failure(struct sift_error *err)
{
	return sift_fail(err, SIFT_IO,
	                 "cannot write a temporary file in %s: %s; set TMPDIR to a directory with room",
	                 temp_folder(), strerror(errno));
}

int sift_temp_open(struct sift_error *err)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof path, "%s/perfsift-XXXXXX", temp_folder());
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return temp_failure(err);
	unlink(path);
	return fd;
}

int sift_temp_allow(uint64_t bytes, struct sift_error *err)
{
	if (bytes <= (uint64_t)SIFT_MAX_SPILL_GIB << 30)
		return 0;
	return sift_fail(err, SIFT_BAD_INPUT,
	                 "the input needs more than the limit of %d GiB in %s; "
	                 "save it uncompressed to a file, and name that with -i",
	                 SIFT_MAX_SPILL_GIB, temp_folder());
}

int sift_temp_write(int fd, const void *bytes, size_t size, struct sift_error *err)
{
	return sift_write_all(fd, bytes, size) ? 0 : temp_failure(err);
}
