#include "export/formats/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int cannot_write(const char *path, struct sift_error *err)
{
	return sift_fail(err, SIFT_IO, "cannot write %s: %s", path, strerror(errno));
}

static int create_folder(const char *path)
{
	int fd = mkdir(path, 0777) < 0 ? -2 : open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd == -1)
		rmdir(path);
	return fd;
}

/* mkstemp() would ignore the umask. A file that is replaced hands on its mode, which may be private. */
static int create_temp(struct sift_output *output, mode_t mode)
{
	const char *slash = strrchr(output->target, '/');
	int folder_len = slash ? slash + 1 - output->target : 0;

	for (unsigned attempt = 0; attempt < 1000; attempt++) {
		int fd;

		errno = ENAMETOOLONG;
		if (snprintf(output->temp, sizeof output->temp, "%.*s.perfsift-%d-%u", folder_len,
		             output->target, getpid(), attempt) >= (int)sizeof output->temp)
			break;
		fd = output->is_folder ? create_folder(output->temp)
		                       : open(output->temp, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
		if (fd >= 0)
			return fd;
		if (errno != EEXIST)
			break;
	}
	output->temp[0] = '\0';
	return -1;
}

static int open_output(struct sift_output *output, const char *path, bool is_private, struct sift_error *err)
{
	struct stat st;
	bool exists = !stat(path, &st);

	output->temp[0] = '\0';
	output->is_folder = false;
	if (exists && !S_ISREG(st.st_mode)) {
		output->fd = open(path, O_WRONLY | O_CLOEXEC);
	} else {
		/* A symbolic link stays, and what it points to is replaced. */
		if (!exists || !realpath(path, output->target))
			snprintf(output->target, sizeof output->target, "%s", path);
		output->fd = create_temp(output, 0600 | (is_private ? 0 : exists ? st.st_mode & 0777 : 0666));
	}
	if (output->fd < 0)
		return cannot_write(path, err);
	output->name = path;
	return 0;
}

int sift_output_open(struct sift_output *output, const char *path, struct sift_error *err)
{
	return open_output(output, path, false, err);
}

int sift_output_open_private(struct sift_output *output, const char *path, struct sift_error *err)
{
	return open_output(output, path, true, err);
}

/* The temporary folder is inside one that exists, which may be a mount point; else it is beside its name. */
int sift_output_open_folder(struct sift_output *output, const char *path, struct sift_error *err)
{
	int len = strlen(path);
	struct stat st;

	while (len > 1 && path[len - 1] == '/')
		len--;
	snprintf(output->target, sizeof output->target, "%.*s%s", len, path, stat(path, &st) ? "" : "/");
	output->is_folder = true;
	if ((output->fd = create_temp(output, 0)) < 0)
		return cannot_write(path, err);
	output->name = path;
	return 0;
}

/* Moves each file of the folder @from to @to, or removes it if that is -1. readdir() would allocate. */
static bool empty_folder(int from, int to)
{
	union {
		struct dirent64 aligned;
		char bytes[4096];
	} buffer;
	long size;

	while ((size = syscall(SYS_getdents64, from, buffer.bytes, sizeof buffer)) > 0) {
		for (long at = 0; at < size;) {
			const struct dirent64 *entry = (const struct dirent64 *)(buffer.bytes + at);
			const char *name = entry->d_name;

			if (*name != '.' &&
			    (to < 0 ? unlinkat(from, name, 0) : renameat(from, name, to, name)) < 0)
				return false;
			at += entry->d_reclen;
		}
	}
	return !size;
}

void sift_output_remove(const char *temp)
{
	int fd = unlink(temp) < 0 ? open(temp, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

	if (fd < 0)
		return;
	empty_folder(fd, -1);
	close(fd);
	rmdir(temp);
}

/* Closes the output, and gives it its name. */
static bool put_in_place(const struct sift_output *output)
{
	int target;
	bool moved;

	if (!output->is_folder || output->target[strlen(output->target) - 1] != '/')
		return close(output->fd) == 0 &&
		       (!*output->temp || rename(output->temp, output->target) == 0);
	target = open(output->target, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	moved = target >= 0 && empty_folder(output->fd, target) && rmdir(output->temp) == 0;
	if (target >= 0)
		close(target);
	close(output->fd);
	return moved;
}

int sift_output_commit(struct sift_output *output, struct sift_error *err)
{
	int rc = 0;

	if (!output->name)
		return 0;
	if (!put_in_place(output)) {
		rc = cannot_write(output->name, err);
		if (*output->temp)
			sift_output_remove(output->temp);
	}
	output->temp[0] = '\0';
	output->name = NULL;
	return rc;
}

void sift_output_discard(struct sift_output *output)
{
	if (!output->name)
		return;
	close(output->fd);
	if (*output->temp)
		sift_output_remove(output->temp);
	output->temp[0] = '\0';
	output->name = NULL;
}
