#include "tools/record/host/cgroups.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "reader/base/cursor.h"

/* It is the unified one, unless an older one took the controller. */
struct sift_text sift_cgroup_root(struct sift_probe *probe)
{
	struct sift_text lines = sift_probe_read(probe, "/proc/self/mounts"), unified = { 0 };

	while (lines.len) {
		struct sift_text line = sift_text_split(&lines, '\n'), folder, type;

		sift_text_split(&line, ' ');
		folder = sift_text_split(&line, ' ');
		type = sift_text_split(&line, ' ');
		if (sift_text_is(type, "cgroup") && sift_text_contains(line, "perf_event"))
			return folder;
		if (sift_text_is(type, "cgroup2") && !unified.len)
			unified = folder;
	}
	return unified;
}

int sift_cgroup_folder(char folder[static PATH_MAX], struct sift_text name, struct sift_error *err)
{
	struct sift_probe probe = { 0 };
	struct sift_text root = sift_cgroup_root(&probe);
	int rc = sift_probe_check(&probe, err);

	snprintf(folder, PATH_MAX, "%.*s/", SIFT_TEXT_ARGS(root));
	if (!sift_text_skip(&name, folder))
		sift_text_skip(&name, "/");
	if (!rc && !root.len)
		rc = sift_fail(err, SIFT_IO,
		               "no cgroups are mounted; use `mount -t cgroup2 none /sys/fs/cgroup`");
	if (!rc &&
	    snprintf(folder, PATH_MAX, "%.*s/%.*s", SIFT_TEXT_ARGS(root), SIFT_TEXT_ARGS(name)) >= PATH_MAX)
		rc = sift_fail(err, SIFT_USAGE, "a cgroup's path has at most %d bytes", PATH_MAX - 1);
	sift_probe_free(&probe);
	return rc;
}

/* It is the folder's file handle, or where that call is forbidden its inode, which has the low half. */
uint64_t sift_cgroup_id(const char *folder)
{
	union {
		struct file_handle handle;
		uint8_t room[sizeof(struct file_handle) + sizeof(uint64_t)];
	} got = { .handle.handle_bytes = sizeof(uint64_t) };
	struct stat st;
	int mount;

	if (lstat(folder, &st) < 0 || !S_ISDIR(st.st_mode))
		return 0;
	if (name_to_handle_at(AT_FDCWD, folder, &got.handle, &mount, 0) < 0)
		return st.st_ino;
	return sift_load_u64(got.room + offsetof(struct file_handle, f_handle), false);
}
