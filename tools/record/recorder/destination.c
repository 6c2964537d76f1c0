#include "tools/record/recorder/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reader/base/file.h"
#include "tools/named_inputs.h"

#define FOLDER_DATA "data"

struct old_path {
	char text[PATH_MAX + sizeof ".old"];
};

static struct old_path old_path_of(const char *target)
{
	struct old_path old;

	snprintf(old.text, sizeof old.text, "%s.old", target);
	return old;
}

static int cannot_write(const char *name, struct sift_error *err)
{
	return sift_fail(err, SIFT_IO, "cannot write %s: %s", name, strerror(errno));
}

static bool holds(const char *folder, const char *name, mode_t kind)
{
	char path[PATH_MAX];
	struct stat st;

	return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path && !lstat(path, &st) &&
	       (st.st_mode & S_IFMT) == kind;
}

/* As --kcore makes it. */
static bool is_recording_folder(const char *path)
{
	return holds(path, FOLDER_DATA, S_IFREG) && holds(path, SIFT_KCORE_FOLDER, S_IFDIR);
}

/*
 * A file, or such a folder; one that holds anything else keeps that, and stays. No link is followed, so
 * nothing outside the folder can be removed.
 */
static void remove_recording(const char *path)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	int folder = open(path, flags), inner = folder < 0 ? -1 : openat(folder, SIFT_KCORE_FOLDER, flags);

	if (inner >= 0) {
		for (size_t i = 0; i < SIFT_KCORE_FILES; i++)
			unlinkat(inner, sift_kcore_names[i], 0);
		close(inner);
		unlinkat(folder, SIFT_KCORE_FOLDER, AT_REMOVEDIR);
		unlinkat(folder, FOLDER_DATA, 0);
	}
	if (folder >= 0)
		close(folder);
	remove(path);
}

static bool is_recording(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	uint8_t start[SIFT_PREAMBLE_SIZE];
	struct sift_preamble preamble;
	bool is = fd >= 0 && sift_read_at(fd, start, sizeof start, 0) &&
	          sift_preamble_read((struct sift_bytes){ start, sizeof start }, &preamble);

	if (fd >= 0)
		close(fd);
	return is || is_recording_folder(path);
}

/* An earlier recording is there to be replaced, even if a word of the workload happens to name it. */
static int check_workload_inputs(struct sift_session *session, const char *target)
{
	struct old_path old = old_path_of(target);
	const char *const replaced[] = { target, old.text };

	sift_note_named_inputs(&session->reads, &session->args);
	if (session->reads.no_memory)
		return sift_no_memory(&session->err);
	for (size_t i = 0; i < SIFT_COUNT(replaced); i++)
		if (sift_reads_include(&session->reads, replaced[i]) && !is_recording(replaced[i]))
			return sift_fail(
				&session->err, SIFT_USAGE,
				"recording would replace %s, which is an input of the command; give -o "
				"another name",
				replaced[i]);
	return 0;
}

/* This reads files, so it is done before there are buffers to keep up with. */
static void find_archives(struct sift_destination *destination, const char *path)
{
	const char *target = destination->file.target;
	struct old_path old = old_path_of(target);

	destination->archive = sift_archive_path_of(path);
	if (!sift_archive_belongs(destination->archive.text, target)) {
		destination->archive = sift_archive_path_of(target);
		if (!sift_archive_belongs(destination->archive.text, target))
			*destination->archive.text = '\0';
	}
	destination->old_has_archive = sift_archive_belongs(sift_archive_path_of(old.text).text, old.text);
}

/* An earlier recording that is a folder is replaced as a file is. */
static int open_file(struct sift_destination *destination, struct sift_session *session, const char *path)
{
	struct sift_output *file = &destination->file;

	if ((is_recording_folder(path) ? sift_output_open_beside
	                               : sift_output_open_private)(file, path, &session->err) < 0)
		return -1;
	if (!sift_output_is_stored(file))
		return 0;
	find_archives(destination, path);
	return check_workload_inputs(session, file->target);
}

int sift_destination_open(struct sift_destination *destination, struct sift_session *session,
                          const char *path)
{
	bool is_stdout = sift_session_is_stdout(session, path);
	int fd = session->io->out;

	if (!*path)
		return sift_fail(&session->err, SIFT_USAGE, "--output needs a name");
	if (!is_stdout) {
		if (open_file(destination, session, path) < 0)
			return -1;
		fd = destination->file.fd;
	}
	if (isatty(fd))
		return sift_fail(&session->err, SIFT_USAGE,
		                 "a recording is not for a terminal; pipe it to `perfsift report -i -`, or "
		                 "give -o a file");
	destination->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (destination->fd < 0)
		return cannot_write(path, &session->err);
	destination->name = strcmp(path, "-") ? path : "standard output";
	/* The null device may be standard output by chance, and is no place for the workload's output to
	 * leave. */
	destination->is_stdout = is_stdout && strcmp(path, "/dev/null") != 0;
	destination->is_stream = !sift_output_is_stored(&destination->file);
	return 0;
}

int sift_destination_make_folder(struct sift_destination *destination, int fds[static SIFT_KCORE_FILES],
                                 struct sift_error *err)
{
	if (destination->is_stream)
		return sift_fail(err, SIFT_USAGE,
		                 "--kcore makes a directory, which cannot go to %s; give -o a name",
		                 destination->name);
	for (size_t i = 0; i < SIFT_KCORE_FILES; i++) {
		if (sift_output_open_beside(&destination->copies[i], destination->name, err) < 0)
			return -1;
		fds[i] = destination->copies[i].fd;
	}
	return 0;
}

static bool set_aside(const char *path, const char *old)
{
	if (!rename(path, old))
		return true;
	/* rename() puts only a file in the place of a file. */
	if (!is_recording_folder(path) && !is_recording_folder(old))
		return false;
	remove_recording(old);
	return !rename(path, old);
}

/* An archive that cannot be renamed stays where it is, and is found there. */
static void move_archive(const struct sift_destination *destination, const char *old)
{
	struct sift_archive_path moved = sift_archive_path_of(old), aside;
	struct sift_error err;

	if (*destination->archive.text && (destination->old_has_archive || access(moved.text, F_OK) < 0 ||
	                                   !sift_archive_set_aside(moved.text, &aside, &err)))
		rename(destination->archive.text, moved.text);
}

static int rename_to_old(const struct sift_destination *destination, const char *target,
                         struct sift_error *err)
{
	struct old_path old = old_path_of(target);
	struct stat st;

	if (stat(target, &st) < 0 || !(st.st_size || S_ISDIR(st.st_mode)))
		return 0;
	if (!set_aside(target, old.text))
		return sift_fail(err, SIFT_IO,
		                 "cannot rename the earlier recording to %s: %s; move it away, or give -o "
		                 "another name",
		                 old.text, strerror(errno));
	move_archive(destination, old.text);
	return 0;
}

static int commit_into(struct sift_output *output, const char *folder, const char *name,
                       struct sift_error *err)
{
	errno = ENAMETOOLONG;
	if (snprintf(output->target, sizeof output->target, "%s/%s", folder, name) >= PATH_MAX)
		return cannot_write(output->name, err);
	return sift_output_commit(output, err);
}

static int fill_folder(struct sift_destination *destination, const char *folder, struct sift_error *err)
{
	char inner[PATH_MAX + 32];

	snprintf(inner, sizeof inner, "%s/" SIFT_KCORE_FOLDER, folder);
	if (mkdir(inner, 0700) < 0)
		return cannot_write(destination->name, err);
	for (size_t i = 0; i < SIFT_KCORE_FILES; i++)
		if (commit_into(&destination->copies[i], inner, sift_kcore_names[i], err) < 0)
			return -1;
	return commit_into(&destination->file, folder, FOLDER_DATA, err);
}

static int publish_folder(struct sift_destination *destination, struct sift_error *err)
{
	char target[PATH_MAX], folder[PATH_MAX + sizeof ".XXXXXX"];

	memcpy(target, destination->file.target, sizeof target);
	snprintf(folder, sizeof folder, "%s.XXXXXX", target);
	if (!mkdtemp(folder))
		return cannot_write(destination->name, err);
	if (!fill_folder(destination, folder, err) && !rename_to_old(destination, target, err)) {
		unlink(target); /* an empty file, which was not worth keeping */
		if (!rename(folder, target))
			return 0;
		cannot_write(destination->name, err);
	}
	remove_recording(folder);
	return -1;
}

int sift_destination_publish(struct sift_destination *destination, struct sift_error *err)
{
	if (destination->copies[0].name)
		return publish_folder(destination, err);
	if (!destination->is_stream && rename_to_old(destination, destination->file.target, err) < 0)
		return -1;
	return sift_output_commit(&destination->file, err);
}

void sift_destination_close(struct sift_destination *destination)
{
	sift_output_discard(&destination->file);
	for (size_t i = 0; i < SIFT_KCORE_FILES; i++)
		sift_output_discard(&destination->copies[i]);
	if (destination->name)
		close(destination->fd);
	memset(destination, 0, sizeof *destination);
}
