/* The files of cgroups. */
#include "tests/stalls/stalls.h"

#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ROOT "/sys/fs/cgroup"

const char *cgroup_make(const char *parent, const char *name)
{
	char path[PATH_MAX], *cgroup;

	MUST(asprintf(&cgroup, "%s/%s-%d", parent, name, getpid()));
	snprintf(path, sizeof path, ROOT "%s", cgroup);
	MUST(mkdir(path, 0755));
	return cgroup;
}

const char *cgroup_enter_new(const char *name)
{
	const char *cgroup = cgroup_make("", name);

	cgroup_write(cgroup, "cgroup.procs", "0");
	return cgroup;
}

int cgroup_open(const char *cgroup, const char *file, int flags)
{
	char path[PATH_MAX];

	snprintf(path, sizeof path, ROOT "%s/%s", cgroup, file);
	return must(open(path, flags), path);
}

void cgroup_write(const char *cgroup, const char *file, const char *text)
{
	char path[PATH_MAX];

	snprintf(path, sizeof path, ROOT "%s/%s", cgroup, file);
	write_setting(path, text);
}

int64_t cgroup_number(int fd, const char *key)
{
	char text[1024];
	const char *found;

	text[MUST(pread(fd, text, sizeof text - 1, 0))] = 0;
	found = strstr(text, key);
	if (!found)
		errx(1, "the cgroup has no %s", key);
	return strtoll(found + strlen(key), NULL, 10);
}
