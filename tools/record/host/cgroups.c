#include "tools/record/host/cgroups.h"

#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/stat.h>

#include "reader/base/cursor.h"

/* It is the unified one, unless an older one took the controller. */
bool sift_cgroup_root(char root[static PATH_MAX])
{
	FILE *mounts = setmntent("/proc/self/mounts", "r");
	bool has_controller = false;

	*root = '\0';
	if (!mounts)
		return false;
	for (const struct mntent *mount; !has_controller && (mount = getmntent(mounts));) {
		has_controller = !strcmp(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event");
		if (has_controller || (!strcmp(mount->mnt_type, "cgroup2") && !*root))
			snprintf(root, PATH_MAX, "%s", mount->mnt_dir);
	}
	endmntent(mounts);
	return *root;
}

int sift_cgroup_folder(char folder[static PATH_MAX], struct sift_text name, struct sift_error *err)
{
	struct sift_text below = name;
	size_t len;

	if (!sift_cgroup_root(folder))
		return sift_fail(err, SIFT_IO,
		                 "no cgroups are mounted; use `mount -t cgroup2 none /sys/fs/cgroup`");
	if (sift_text_skip(&below, folder) && sift_text_skip(&below, "/"))
		name = below;
	else
		sift_text_skip(&name, "/");
	len = strlen(folder);
	if (len + snprintf(folder + len, PATH_MAX - len, "/%.*s", SIFT_TEXT_ARGS(name)) >= PATH_MAX)
		return sift_fail(err, SIFT_USAGE, "a cgroup's path has at most %d bytes", PATH_MAX - 1);
	return 0;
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
