#include "export/formats/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "reader/base/file.h"

#define LONG_PATH (PATH_MAX + NAME_MAX + 1)
/* The hidden folder is flat: there, this stands for the slash in a member's name. */
#define HIDDEN_SLASH '\n'

/* SQLite would apply these to whatever database has the name. */
static const char *const database_logs[] = { "-wal", "-shm", "-journal" };

struct fd_path {
	char text[sizeof "/proc/self/fd/-2147483648"];
};

/* The names in a folder. Starts as { fd }. readdir() would allocate, which a signal handler cannot. */
struct listing {
	int fd;
	long at, size; /* the second is negative after a failure */
	_Alignas(struct dirent64) char bytes[4096];
};

static const char *next_name(struct listing *listing)
{
	const struct dirent64 *entry;

	do {
		if (listing->at >= listing->size) {
			listing->at = 0;
			listing->size =
				syscall(SYS_getdents64, listing->fd, listing->bytes, sizeof listing->bytes);
		}
		if (listing->size <= 0)
			return NULL;
		entry = (const struct dirent64 *)(listing->bytes + listing->at);
		listing->at += entry->d_reclen;
	} while (*entry->d_name == '.');
	return entry->d_name;
}

static int cannot_write(const char *path, struct sift_error *err)
{
	return sift_fail(err, SIFT_IO, "cannot write %s: %s", path, strerror(errno));
}

static int cannot_write_member(const struct sift_output *folder, const char *name, struct sift_error *err)
{
	return sift_fail(err, SIFT_IO, "cannot write %s/%s: %s", folder->name, name, strerror(errno));
}

static int refuse_input(const char *path, struct sift_error *err)
{
	return sift_fail(err, SIFT_USAGE, "the output %s is an input; give -o another name", path);
}

static struct fd_path path_of(int fd)
{
	struct fd_path path;

	snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
	return path;
}

/* The length of the target up to its last slash: the folder in which the output is begun. */
static int home_length(const struct sift_output *output)
{
	const char *slash = strrchr(output->target, '/');

	return slash ? slash + 1 - output->target : 0;
}

static int open_home(const struct sift_output *output, int flags)
{
	char home[LONG_PATH];

	snprintf(home, sizeof home, "%.*s.", home_length(output), output->target);
	return open(home, flags | O_CLOEXEC, 0600);
}

/* Fails unless the file can be given a name later, which takes /proc. */
static int open_nameless(const struct sift_output *output)
{
	int fd = open_home(output, O_TMPFILE | O_RDWR);

	if (fd < 0 || !access(path_of(fd).text, F_OK))
		return fd;
	close(fd);
	return -1;
}

static bool give_name(int fd, const char *path)
{
	return !linkat(AT_FDCWD, path_of(fd).text, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

static bool create_temp(struct sift_output *output)
{
	if (output->is_folder)
		return !mkdir(output->temp, 0700);
	if (output->fd >= 0)
		return give_name(output->fd, output->temp);
	output->fd = open(output->temp, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return output->fd >= 0;
}

/* Sees that the output exists under a hidden name. */
static bool hide(struct sift_output *output)
{
	if (*output->temp)
		return true;
	for (unsigned attempt = 0; attempt < 1000; attempt++) {
		errno = ENAMETOOLONG;
		if (snprintf(output->temp, sizeof output->temp, "%.*s.perfsift-%d-%u", home_length(output),
		             output->target, getpid(), attempt) < (int)sizeof output->temp &&
		    create_temp(output))
			return true;
		if (errno != EEXIST)
			break;
	}
	output->temp[0] = '\0';
	return false;
}

static void begin(struct sift_output *output, bool is_folder)
{
	output->permissions.umask = umask(0777);
	umask(output->permissions.umask);
	output->is_folder = is_folder;
	output->target[0] = output->temp[0] = '\0';
}

/* A symbolic link stays, and what it points to is replaced. */
static int open_stored(struct sift_output *output, const char *path, struct sift_error *err)
{
	begin(output, false);
	if (!realpath(path, output->target)) {
		if (!*path || errno == ENAMETOOLONG)
			return cannot_write(path, err);
		snprintf(output->target, sizeof output->target, "%s", path);
	}
	if ((output->fd = open_nameless(output)) < 0 && !hide(output))
		return cannot_write(path, err);
	output->name = path;
	return 0;
}

int sift_output_open(struct sift_output *output, const char *path, struct sift_error *err)
{
	struct stat st;

	if (stat(path, &st) < 0 || S_ISREG(st.st_mode))
		return open_stored(output, path, err);
	begin(output, false);
	if ((output->fd = open(path, O_WRONLY | O_CLOEXEC)) < 0)
		return cannot_write(path, err);
	output->name = path;
	return 0;
}

int sift_output_open_private(struct sift_output *output, const char *path, struct sift_error *err)
{
	output->permissions.audience = SIFT_FOR_OWNER;
	return sift_output_open(output, path, err);
}

int sift_output_open_beside(struct sift_output *output, const char *path, struct sift_error *err)
{
	output->permissions.audience = SIFT_FOR_OWNER;
	return open_stored(output, path, err);
}

/* Members are begun inside a folder that exists, which may be a mount point; else beside its name. */
int sift_output_open_folder(struct sift_output *output, const char *path, struct sift_error *err)
{
	int len = strlen(path);

	begin(output, true);
	while (len > 1 && path[len - 1] == '/')
		len--;
	snprintf(output->target, sizeof output->target, "%.*s%s", len, path, access(path, F_OK) ? "" : "/");
	if ((output->fd = open_home(output, O_PATH | O_DIRECTORY)) < 0)
		return cannot_write(path, err);
	output->name = path;
	return faccessat(output->fd, ".", W_OK, 0) < 0 ? cannot_write(path, err) : 0;
}

static bool hidden_path(struct sift_output *folder, const char *name, char path[static LONG_PATH])
{
	char *slash;

	errno = ENAMETOOLONG;
	if (strlen(name) > NAME_MAX || !hide(folder) ||
	    snprintf(path, LONG_PATH, "%s/%s", folder->temp, name) >= LONG_PATH)
		return false;
	if ((slash = strchr(path + strlen(folder->temp) + 1, '/')))
		*slash = HIDDEN_SLASH;
	return true;
}

/* Where the member that is hidden as @name belongs. */
static void final_path(const struct sift_output *folder, const char *name, char path[static LONG_PATH])
{
	const char *slash = strchr(name, HIDDEN_SLASH);

	if (slash)
		snprintf(path, LONG_PATH, "%s/%.*s/%s", folder->name, (int)(slash - name), name, slash + 1);
	else
		snprintf(path, LONG_PATH, "%s/%s", folder->name, name);
}

/* There can be more tracepoints than file descriptors, of which half are left for the inputs. */
static void open_member(const struct sift_output *folder, struct sift_output_member *member)
{
	member->fd = open_nameless(folder);
	member->state = member->fd < 0 ? SIFT_MEMBER_HIDDEN : SIFT_MEMBER_NAMELESS;
	if (member->fd > sysconf(_SC_OPEN_MAX) / 2)
		sift_output_member_close(member);
}

static bool append_hidden(struct sift_output *folder, const char *name, const void *bytes, size_t size)
{
	char path[LONG_PATH];
	int fd = hidden_path(folder, name, path) ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)
	                                         : -1;
	bool written = fd >= 0 && sift_write_all(fd, bytes, size);

	return fd >= 0 && !close(fd) && written;
}

int sift_output_admit_threads(struct sift_output *folder, struct sift_error *err)
{
	return hide(folder) ? 0 : cannot_write(folder->name, err);
}

int sift_output_append(struct sift_output *folder, struct sift_output_member *member, const void *bytes,
                       size_t size, struct sift_error *err)
{
	if (member->state == SIFT_MEMBER_UNOPENED)
		open_member(folder, member);
	if (member->state == SIFT_MEMBER_NAMELESS ? sift_write_all(member->fd, bytes, size)
	                                          : append_hidden(folder, member->name, bytes, size))
		return 0;
	return cannot_write_member(folder, member->name, err);
}

int sift_output_include(struct sift_output *folder, struct sift_output_member *member, struct sift_error *err)
{
	char path[LONG_PATH];

	if (member->state != SIFT_MEMBER_NAMELESS)
		return 0;
	if (!hidden_path(folder, member->name, path) || !give_name(member->fd, path))
		return cannot_write_member(folder, member->name, err);
	sift_output_member_close(member);
	return 0;
}

void sift_output_member_close(struct sift_output_member *member)
{
	if (member->state == SIFT_MEMBER_NAMELESS)
		close(member->fd);
	member->state = SIFT_MEMBER_HIDDEN;
}

int sift_output_check(const struct sift_output *output, struct sift_error *err)
{
	const struct sift_reads *inputs = output->permissions.inputs;
	char log[LONG_PATH];

	if (!sift_output_is_stored(output))
		return 0;
	if (inputs && inputs->no_memory)
		return sift_no_memory(err);
	if (!output->is_folder && !output->keeps_old && sift_reads_include(inputs, output->target))
		return refuse_input(output->name, err);
	for (size_t i = 0; output->is_database && i < SIFT_COUNT(database_logs); i++) {
		snprintf(log, sizeof log, "%s%s", output->target, database_logs[i]);
		if (sift_reads_include(inputs, log))
			return refuse_input(log, err);
	}
	return 0;
}

/* A viewer that has the earlier database open keeps both that and its logs, without their names. */
static int remove_logs(const struct sift_output *output, struct sift_error *err)
{
	char log[LONG_PATH];

	for (size_t i = 0; i < SIFT_COUNT(database_logs); i++) {
		snprintf(log, sizeof log, "%s%s", output->target, database_logs[i]);
		if (!access(log, F_OK) && unlink(log) < 0)
			return sift_fail(err, SIFT_IO,
			                 "cannot remove %s, which would corrupt the new database: %s", log,
			                 strerror(errno));
	}
	return 0;
}

static int commit_file(struct sift_output *output, struct sift_error *err)
{
	int fd = output->fd;

	if (*output->target) {
		sift_permissions_grant(&output->permissions, fd, output->target);
		if (!hide(output))
			return cannot_write(output->name, err);
	}
	output->fd = -1;
	if (close(fd) < 0)
		return cannot_write(output->name, err);
	if (output->is_database && remove_logs(output, err) < 0)
		return -1;
	return *output->target && rename(output->temp, output->target) < 0 ? cannot_write(output->name, err)
	                                                                   : 0;
}

/* Others are to add to it, so only the umask narrows its mode. The files in it have modes of their own. */
static bool have_shared_folder(const char *path)
{
	return !mkdir(path, 0777) || errno == EEXIST;
}

static bool have_subfolder(const char *member_path)
{
	char path[LONG_PATH];

	snprintf(path, sizeof path, "%.*s", (int)(strrchr(member_path, '/') + 1 - member_path), member_path);
	return have_shared_folder(path) && !access(path, W_OK | X_OK);
}

/* Whatever can be refused is refused here, before any member has its name. */
static int ready_members(const struct sift_output *folder, int temp_fd, struct sift_error *err)
{
	struct listing listing = { .fd = temp_fd };
	char target[LONG_PATH];
	struct stat st;

	for (const char *name; (name = next_name(&listing));) {
		int fd;

		final_path(folder, name, target);
		if (sift_reads_include(folder->permissions.inputs, target))
			return refuse_input(target, err);
		if (folder->is_shared && !(have_shared_folder(folder->name) && have_subfolder(target)))
			return cannot_write(target, err);
		errno = EISDIR;
		if ((!lstat(target, &st) && S_ISDIR(st.st_mode)) ||
		    (fd = openat(temp_fd, name, O_RDONLY | O_CLOEXEC)) < 0)
			return cannot_write(target, err);
		sift_permissions_grant(&folder->permissions, fd, target);
		close(fd);
	}
	return listing.size < 0 || lseek(temp_fd, 0, SEEK_SET) < 0 ? cannot_write(folder->name, err) : 0;
}

static bool move_members(const struct sift_output *folder, int temp_fd)
{
	struct listing listing = { .fd = temp_fd };
	char target[LONG_PATH];

	if (folder->target[home_length(folder)] && !folder->is_shared) {
		sift_permissions_grant(&folder->permissions, temp_fd, folder->target);
		return !rename(folder->temp, folder->target);
	}
	for (const char *name; (name = next_name(&listing));) {
		final_path(folder, name, target);
		if (renameat(temp_fd, name, AT_FDCWD, target) < 0)
			return false;
	}
	return !rmdir(folder->temp);
}

static int commit_folder(struct sift_output *folder, struct sift_error *err)
{
	int fd = hide(folder) ? open(folder->temp, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1, rc;

	if (fd < 0)
		return cannot_write(folder->name, err);
	rc = ready_members(folder, fd, err);
	if (!rc && !move_members(folder, fd))
		rc = cannot_write(folder->name, err);
	close(fd);
	return rc;
}

int sift_output_commit(struct sift_output *output, struct sift_error *err)
{
	int rc;

	if (!output->name)
		return 0;
	rc = sift_output_check(output, err);
	if (!rc)
		rc = output->is_folder ? commit_folder(output, err) : commit_file(output, err);
	if (!rc)
		output->temp[0] = '\0';
	sift_output_discard(output);
	return rc;
}

void sift_output_discard(struct sift_output *output)
{
	if (!output->name)
		return;
	if (output->fd >= 0)
		close(output->fd);
	if (*output->temp)
		sift_output_remove(output->temp);
	output->temp[0] = '\0';
	output->name = NULL;
}

void sift_output_remove(const char *temp)
{
	struct listing listing = { .fd = unlink(temp) < 0 ? open(temp, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
		                                          : -1 };

	if (listing.fd < 0)
		return;
	for (const char *name; (name = next_name(&listing));)
		unlinkat(listing.fd, name, 0);
	close(listing.fd);
	rmdir(temp);
}

bool sift_has_extension(const char *path, const char *extension)
{
	const char *dot = path ? strrchr(path, '.') : NULL;

	return dot && !strcasecmp(dot, extension);
}
