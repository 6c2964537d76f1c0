#include "reader/base/reads.h"

void sift_reads_note(struct sift_reads *reads, const struct stat *status)
{
	struct sift_read_file file = { status->st_dev, status->st_ino, status->st_mode, status->st_gid };

	if (!reads)
		return;
	pthread_mutex_lock(&reads->lock);
	if (!sift_vec_push(&reads->files, file))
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

	if (!reads || stat(path, &status) < 0)
		return false;
	sift_vec_each(file, &reads->files)
		if (file->device == status.st_dev && file->inode == status.st_ino)
			return true;
	return false;
}

void sift_reads_free(struct sift_reads *reads)
{
	sift_vec_free(&reads->files);
}
