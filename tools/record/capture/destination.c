#include "tools/record/capture/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/record/capture/folder.h"

/* An earlier recording that is a folder is replaced as a file is, so the new one is begun beside it. */
static int open_file(struct sift_output *file, const char *path, struct sift_error *err)
{
	char folder[PATH_MAX], beside[PATH_MAX + sizeof ".new"];

	if (!sift_is_recording_folder(path) || !realpath(path, folder))
		return sift_output_open_private(file, path, err);
	snprintf(beside, sizeof beside, "%s.new", folder);
	if (sift_output_open_private(file, beside, err) < 0)
		return -1;
	memcpy(file->target, folder, sizeof folder);
	file->name = path;
	return 0;
}

int sift_destination_open(struct sift_destination *destination, struct sift_session *session)
{
	const char *given = sift_arg(&session->args, "output"), *path = given ? given : "perf.data";
	bool is_stdout = sift_session_is_stdout(session, path);
	int fd = session->io->out;

	if (!*path)
		return sift_fail(&session->err, SIFT_USAGE, "--output needs a name");
	if (!is_stdout) {
		if (open_file(&destination->file, path, &session->err) < 0)
			return -1;
		fd = destination->file.fd;
	}
	if (isatty(fd))
		return sift_fail(&session->err, SIFT_USAGE,
		                 "a recording is not for a terminal; pipe it to `perfsift report -i -`, or "
		                 "give -o a file");
	destination->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (destination->fd < 0)
		return sift_fail(&session->err, SIFT_IO, "cannot write %s: %s", path, strerror(errno));
	destination->name = strcmp(path, "-") ? path : "standard output";
	/* The null device may be standard output by chance, and is no place for the workload's output to
	 * leave. */
	destination->is_stdout = is_stdout && strcmp(path, "/dev/null") != 0;
	destination->is_stream = is_stdout || !*destination->file.temp;
	return 0;
}

int sift_destination_make_folder(struct sift_destination *destination, struct sift_error *err)
{
	if (destination->is_stream)
		return sift_fail(err, SIFT_USAGE,
		                 "--kcore makes a folder, which cannot go to %s; give -o a name",
		                 destination->name);
	snprintf(destination->folder, sizeof destination->folder, "%s.d", destination->file.temp);
	if (!mkdir(destination->folder, 0700))
		return 0;
	*destination->folder = '\0';
	return sift_fail(err, SIFT_IO, "cannot make the folder %s: %s", destination->name, strerror(errno));
}

static bool set_aside(const char *path, const char *old)
{
	if (!rename(path, old))
		return true;
	/* rename() puts only a file in the place of a file. */
	if (!sift_is_recording_folder(path) && !sift_is_recording_folder(old))
		return false;
	sift_recording_remove(old);
	return !rename(path, old);
}

static int publish_folder(struct sift_destination *destination, struct sift_error *err)
{
	struct sift_output *file = &destination->file;
	char data[sizeof destination->folder + sizeof "/" SIFT_FOLDER_DATA];

	snprintf(data, sizeof data, "%s/" SIFT_FOLDER_DATA, destination->folder);
	unlink(file->target); /* an empty file, which was not worth keeping */
	if (rename(file->temp, data) < 0 || rename(destination->folder, file->target) < 0)
		return sift_fail(err, SIFT_IO, "cannot write %s: %s", destination->name, strerror(errno));
	*file->temp = *destination->folder = '\0';
	return sift_output_commit(file, err);
}

int sift_destination_publish(struct sift_destination *destination, struct sift_error *err)
{
	const char *target = destination->file.target;
	char old[PATH_MAX + sizeof ".old"];
	struct stat st;

	snprintf(old, sizeof old, "%s.old", target);
	if (!destination->is_stream && !stat(target, &st) && (st.st_size || S_ISDIR(st.st_mode)) &&
	    !set_aside(target, old))
		return sift_fail(err, SIFT_IO,
		                 "cannot rename the earlier recording to %s: %s; move it away, or give -o "
		                 "another name",
		                 old, strerror(errno));
	return *destination->folder ? publish_folder(destination, err)
	                            : sift_output_commit(&destination->file, err);
}

void sift_destination_close(struct sift_destination *destination)
{
	sift_output_discard(&destination->file);
	if (*destination->folder)
		sift_recording_remove(destination->folder);
	if (destination->name)
		close(destination->fd);
	destination->name = NULL;
}
