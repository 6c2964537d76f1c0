#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/test.h"

static char fixtures[PATH_MAX], temp_root[PATH_MAX], scratch[PATH_MAX];

static void check(bool ok, const char *what)
{
	require(ok, "%s: %s", what, strerror(errno));
}

struct contents read_fd(int fd)
{
	struct contents contents;
	struct stat status;

	check(!fstat(fd, &status), "fstat");
	contents = (struct contents){ keep(calloc(status.st_size + 1, 1)), status.st_size };
	check(pread(fd, contents.at, contents.len, 0) == status.st_size, "read");
	return contents;
}

struct contents read_file(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct contents contents;

	check(fd >= 0, path);
	contents = read_fd(fd);
	close(fd);
	return contents;
}

/* Some file systems flush a file that is truncated and rewritten, which a loop of thousands would feel. */
void write_file(const char *path, const void *data, size_t len)
{
	int fd;

	unlink(path);
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	check(fd >= 0 && write(fd, data, len) == (ssize_t)len && !close(fd), path);
}

void write_text(const char *path, const char *text)
{
	write_file(path, text, strlen(text));
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
                        int type __attribute__((unused)), struct FTW *walk __attribute__((unused)))
{
	return remove(path);
}

void remove_tree(const char *path)
{
	check(!nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) || errno == ENOENT, path);
}

const char *list_folder(const char *path)
{
	struct dirent **entries;
	int count = scandir(path, &entries, NULL, alphasort);
	const char *names = "";

	check(count >= 0, path);
	for (int i = 0; i < count; i++) {
		if (strcmp(entries[i]->d_name, ".") != 0 && strcmp(entries[i]->d_name, "..") != 0)
			names = text_of("%s%s%s", names, *names ? " " : "", entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return names;
}

void scratch_enter(void)
{
	if (!*fixtures) {
		check(realpath(text_of("%s/fixtures", getenv("TESTS") ?: "tests"), fixtures),
		      "tests/fixtures");
		check(realpath(getenv("TMPDIR") ?: "/tmp", temp_root), "TMPDIR");
	}
	snprintf(scratch, sizeof scratch, "%s", text_of("%s/perfsift-test.XXXXXX", temp_root));
	check(mkdtemp(scratch) && !chdir(scratch), scratch);
	check(!symlink(fixtures, "fixtures") && !mkdir("tmp", 0777), scratch);
	setenv("TMPDIR", text_of("%s/tmp", scratch), 1);
}

void scratch_leave(void)
{
	check(!chdir(temp_root), temp_root);
	remove_tree(scratch);
}
