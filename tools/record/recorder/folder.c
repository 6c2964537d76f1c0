#include "tools/record/recorder/folder.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/record/pt/kcore.h"

static bool holds(const char *folder, const char *name, mode_t kind)
{
	char path[PATH_MAX];
	struct stat st;

	return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path && !lstat(path, &st) &&
	       (st.st_mode & S_IFMT) == kind;
}

bool sift_is_recording_folder(const char *path)
{
	return holds(path, SIFT_FOLDER_DATA, S_IFREG) && holds(path, SIFT_KCORE_FOLDER, S_IFDIR);
}

/* No link is followed, so nothing outside the folder can be removed. */
void sift_recording_remove(const char *path)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	int folder = open(path, flags), inner = folder < 0 ? -1 : openat(folder, SIFT_KCORE_FOLDER, flags);

	if (inner >= 0) {
		for (size_t i = 0; i < SIFT_KCORE_FILES; i++)
			unlinkat(inner, sift_kcore_names[i], 0);
		close(inner);
		unlinkat(folder, SIFT_KCORE_FOLDER, AT_REMOVEDIR);
		unlinkat(folder, SIFT_FOLDER_DATA, 0);
	}
	if (folder >= 0)
		close(folder);
	remove(path);
}
