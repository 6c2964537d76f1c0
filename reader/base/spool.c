#include "reader/base/spool.h"

#include <sys/mman.h>
#include <unistd.h>

#include "reader/base/file.h"

static int have_file(struct sift_spool *spool, struct sift_error *err)
{
	int fd = spool->fd ? spool->fd : sift_temp_open(err);

	if (fd < 0)
		return -1;
	spool->fd = fd;
	return 0;
}

static int spill(struct sift_spool *spool, struct sift_error *err)
{
	size_t len = spool->buffer.len;

	spool->buffer.len = 0;
	return have_file(spool, err) < 0 ? -1 : sift_temp_write(spool->fd, spool->buffer.at, len, err);
}

int sift_spool_add(struct sift_spool *spool, const void *bytes, size_t len, struct sift_error *err)
{
	spool->len += len;
	if (spool->buffer.len + len >= SIFT_MIB)
		return spill(spool, err) < 0 ? -1 : sift_temp_write(spool->fd, bytes, len, err);
	return sift_vec_append(&spool->buffer, bytes, len) ? 0 : sift_no_memory(err);
}

int sift_spool_put_at(struct sift_spool *spool, uint64_t offset, const void *bytes, size_t len,
                      struct sift_error *err)
{
	if (have_file(spool, err) < 0)
		return -1;
	spool->len = sift_max(spool->len, offset + len);
	lseek(spool->fd, offset, SEEK_SET);
	return sift_temp_write(spool->fd, bytes, len, err);
}

int sift_spool_seal(struct sift_spool *spool, struct sift_error *err)
{
	void *at;

	if (!spool->fd) {
		spool->at = spool->buffer.at;
		return 0;
	}
	if (spill(spool, err) < 0)
		return -1;
	sift_vec_free(&spool->buffer);
	if ((at = mmap(NULL, spool->len, PROT_READ, MAP_SHARED, spool->fd, 0)) == MAP_FAILED)
		return sift_no_memory(err);
	spool->at = at;
	return 0;
}

void sift_spool_release(const struct sift_spool *spool)
{
	if (spool->fd && spool->at)
		madvise((void *)spool->at, spool->len, MADV_DONTNEED);
}

void sift_spool_free(struct sift_spool *spool)
{
	if (spool->fd && spool->at)
		munmap((void *)spool->at, spool->len);
	if (spool->fd)
		close(spool->fd);
	sift_vec_free(&spool->buffer);
}
