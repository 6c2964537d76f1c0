#include "tools/record/capture/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int sift_destination_open(struct sift_destination *destination, struct sift_session *session)
{
	const char *given = sift_arg(&session->args, "output"), *path = given ? given : "perf.data";
	bool is_stdout = sift_session_is_stdout(session, path);
	int fd = session->io->out;

	if (!*path)
		return sift_fail(&session->err, SIFT_USAGE, "--output needs a name");
	if (!is_stdout) {
		if (sift_output_open_private(&destination->file, path, &session->err) < 0)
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

int sift_destination_publish(struct sift_destination *destination, struct sift_error *err)
{
	const char *target = destination->file.target;
	char old[PATH_MAX + sizeof ".old"];
	struct stat st;

	snprintf(old, sizeof old, "%s.old", target);
	if (!destination->is_stream && !stat(target, &st) && st.st_size && rename(target, old) < 0)
		return sift_fail(err, SIFT_IO,
		                 "cannot rename the earlier recording to %s: %s; move it away, or give -o "
		                 "another name",
		                 old, strerror(errno));
	return sift_output_commit(&destination->file, err);
}

void sift_destination_close(struct sift_destination *destination)
{
	sift_output_discard(&destination->file);
	if (destination->name)
		close(destination->fd);
	destination->name = NULL;
}
