#include "export/formats/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int cannot_write(const char *path, struct sift_error *err)
{
	return sift_fail(err, SIFT_IO, "cannot write %s: %s", path, strerror(errno));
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
		fd = open(output->temp, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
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

int sift_output_commit(struct sift_output *output, struct sift_error *err)
{
	int rc = 0;

	if (!output->name)
		return 0;
	if (close(output->fd) < 0 || (*output->temp && rename(output->temp, output->target) < 0)) {
		rc = cannot_write(output->name, err);
		if (*output->temp)
			unlink(output->temp);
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
		unlink(output->temp);
	output->temp[0] = '\0';
	output->name = NULL;
}
