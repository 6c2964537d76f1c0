#include "export/formats/permissions.h"

#include <unistd.h>

/* The classes of a file in @group that hold nobody whom @model shuts out. */
static mode_t classes_within(const struct sift_read_file *model, gid_t group)
{
	/* A folder keeps its files from those who cannot search it. A pipe's mode says nothing of its data.
	 */
	mode_t needed = S_ISREG(model->mode) ? S_IROTH : S_ISDIR(model->mode) ? S_IXOTH : 0;
	bool members = model->mode & needed << 3, others = model->mode & needed;

	/* In another group, anyone may be in either class. */
	if (group != model->group)
		members = others = members && others;
	return S_IRWXU | (members ? S_IRWXG : 0) | (others ? S_IRWXO : 0);
}

void sift_permissions_grant(const struct sift_permissions *permissions, int fd, const char *target)
{
	struct stat own, old;
	mode_t mode;

	if (permissions->audience == SIFT_FOR_OWNER || fstat(fd, &own) < 0)
		return;
	mode = (S_ISDIR(own.st_mode) ? 0777 : 0666) & ~permissions->umask;
	if (!stat(target, &old)) {
		if (old.st_gid != own.st_gid && !fchown(fd, -1, old.st_gid))
			own.st_gid = old.st_gid;
		mode &= old.st_mode &
		        classes_within(&(struct sift_read_file){ .mode = old.st_mode, .group = old.st_gid },
		                       own.st_gid);
	}
	if (permissions->audience == SIFT_FOR_READERS && permissions->inputs)
		sift_keyed_each(input, struct sift_read_file, &permissions->inputs->files)
			mode &= classes_within(input, own.st_gid);
	/* A file system that has no modes may refuse, which opens nothing up. */
	fchmod(fd, mode | (own.st_mode & (S_IRWXU | S_ISGID)));
}
