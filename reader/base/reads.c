#include "reader/base/reads.h"

static bool is_known(const struct sift_reads *reads, const struct stat *status)
{
	if (!sift_map_get(&reads->inodes, status->st_ino))
		return false;
	sift_vec_each(file, &reads->files)
		if (file->device == status->st_dev && file->inode == status->st_ino)
			return true;
	return false;
}

void sift_reads_note(struct sift_reads *reads, const struct stat *status)
{
	struct sift_read_file file = { status->st_dev, status->st_ino, status->st_mode, status->st_gid };

	if (!reads)
		return;
	pthread_mutex_lock(&reads->lock);
	if (!is_known(reads, status) &&
	    (!sift_vec_push(&reads->files, file) || !sift_map_put(&reads->inodes, file.inode, reads)))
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

	return reads && !stat(path, &status) && is_known(reads, &status);
}

void sift_reads_free(struct sift_reads *reads)
{
	sift_vec_free(&reads->files);
	sift_map_free(&reads->inodes);
}
