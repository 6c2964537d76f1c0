#include "reader/base/reads.h"

void sift_reads_note(struct sift_reads *reads, const struct stat *status)
{
	const uint64_t key[] = { status->st_dev, status->st_ino };
	struct sift_read_file *file;

	if (!reads)
		return;
	pthread_mutex_lock(&reads->lock);
	file = sift_keyed_get(&reads->files, key, sizeof key, sizeof *file);
	if (file)
		*file = (struct sift_read_file){ { key[0], key[1] }, status->st_mode, status->st_gid };
	else
		reads->no_memory = true;
	pthread_mutex_unlock(&reads->lock);
}

void sift_reads_note_path(struct sift_reads *reads, const char *path)
{
	struct stat status;

	if (reads && path && !stat(path, &status))
		sift_reads_note(reads, &status);
}

bool sift_reads_include(const struct sift_reads *reads, const char *path)
{
	struct stat status;

	return reads && !stat(path, &status) &&
	       sift_keyed_find(&reads->files, (uint64_t[]){ status.st_dev, status.st_ino },
	                       2 * sizeof(uint64_t));
}
