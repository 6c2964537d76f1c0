#include "tools/record/capture/folder.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reader/base/util.h"

static bool holds(const char *folder, const char *name, mode_t kind)
{
	char path[PATH_MAX];
	struct stat st;

	return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path && !lstat(path, &st) &&
	       (st.st_mode & S_IFMT) == kind;
}

bool sift_is_recording_folder(const char *path)
{
	return holds(path, SIFT_FOLDER_DATA, S_IFREG) && holds(path, "kcore_dir", S_IFDIR);
}

/* No link is followed, so nothing outside the folder can be removed. */
void sift_recording_remove(const char *path)
{
	static const char *const copies[] = { "kallsyms", "modules", "kcore" };
	const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	int folder = open(path, flags), inner = folder < 0 ? -1 : openat(folder, "kcore_dir", flags);

	if (inner >= 0) {
		for (size_t i = 0; i < SIFT_COUNT(copies); i++)
			unlinkat(inner, copies[i], 0);
		close(inner);
		unlinkat(folder, "kcore_dir", AT_REMOVEDIR);
		unlinkat(folder, SIFT_FOLDER_DATA, 0);
	}
	if (folder >= 0)
		close(folder);
	remove(path);
}
