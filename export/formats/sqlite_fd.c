#include "export/formats/sqlite_fd.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reader/base/util.h"

struct file {
	sqlite3_file base;
	int fd;
	int last_errno;
};

static struct file *file_of(sqlite3_file *base)
{
	return sift_container(base, struct file, base);
}

static int fail(struct file *file, int code)
{
	file->last_errno = errno;
	return errno == ENOSPC ? SQLITE_FULL : code;
}

static int file_close(sqlite3_file *base SIFT_UNUSED)
{
	return SQLITE_OK;
}

/* A regular file gives too few bytes only at its end. */
static int file_read(sqlite3_file *base, void *buffer, int size, sqlite3_int64 offset)
{
	ssize_t got = pread(file_of(base)->fd, buffer, size, offset);

	if (got < 0)
		return fail(file_of(base), SQLITE_IOERR_READ);
	memset((char *)buffer + got, 0, size - got);
	return got < size ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int file_write(sqlite3_file *base, const void *bytes, int size, sqlite3_int64 offset)
{
	for (int done = 0; done < size;) {
		ssize_t put =
			pwrite(file_of(base)->fd, (const char *)bytes + done, size - done, offset + done);

		if (put < 0)
			return fail(file_of(base), SQLITE_IOERR_WRITE);
		done += put;
	}
	return SQLITE_OK;
}

static int file_truncate(sqlite3_file *base, sqlite3_int64 size)
{
	return ftruncate(file_of(base)->fd, size) < 0 ? fail(file_of(base), SQLITE_IOERR_TRUNCATE)
	                                              : SQLITE_OK;
}

static int file_size(sqlite3_file *base, sqlite3_int64 *size)
{
	struct stat status;

	if (fstat(file_of(base)->fd, &status) < 0)
		return fail(file_of(base), SQLITE_IOERR_FSTAT);
	*size = status.st_size;
	return SQLITE_OK;
}

/* Nobody else can reach the file, so there is nothing to sync, lock or unlock. */
static int file_agree(sqlite3_file *base SIFT_UNUSED, int level SIFT_UNUSED)
{
	return SQLITE_OK;
}

static int file_is_reserved(sqlite3_file *base SIFT_UNUSED, int *is_reserved)
{
	*is_reserved = 0;
	return SQLITE_OK;
}

static int file_control(sqlite3_file *base, int request, void *answer)
{
	if (request != SQLITE_FCNTL_LAST_ERRNO)
		return SQLITE_NOTFOUND;
	*(int *)answer = file_of(base)->last_errno;
	return SQLITE_OK;
}

static int file_sector_size(sqlite3_file *base SIFT_UNUSED)
{
	return 4096;
}

static int file_characteristics(sqlite3_file *base SIFT_UNUSED)
{
	return SQLITE_IOCAP_POWERSAFE_OVERWRITE;
}

static const sqlite3_io_methods methods = {
	.iVersion = 1,
	.xClose = file_close,
	.xRead = file_read,
	.xWrite = file_write,
	.xTruncate = file_truncate,
	.xSync = file_agree,
	.xFileSize = file_size,
	.xLock = file_agree,
	.xUnlock = file_agree,
	.xCheckReservedLock = file_is_reserved,
	.xFileControl = file_control,
	.xSectorSize = file_sector_size,
	.xDeviceCharacteristics = file_characteristics,
};

static int vfs_open(sqlite3_vfs *vfs, const char *path, sqlite3_file *base, int flags, int *granted)
{
	struct sift_sqlite_fd *system = sift_container(vfs, struct sift_sqlite_fd, vfs);

	if (!(flags & SQLITE_OPEN_MAIN_DB))
		return system->usual->xOpen(system->usual, path, base, flags, granted);
	*file_of(base) = (struct file){ .base = { &methods }, .fd = system->fd };
	if (granted)
		*granted = flags;
	return SQLITE_OK;
}

/* SQLite looks for logs beside a database, and this one is beside nothing. */
static int vfs_access(sqlite3_vfs *vfs SIFT_UNUSED, const char *path SIFT_UNUSED, int flags SIFT_UNUSED,
                      int *is_there)
{
	*is_there = 0;
	return SQLITE_OK;
}

static int vfs_full_path(sqlite3_vfs *vfs SIFT_UNUSED, const char *path, int size, char *full)
{
	snprintf(full, size, "%s", path);
	return SQLITE_OK;
}

int sift_sqlite_fd_open(struct sift_sqlite_fd *system, int fd, int flags, sqlite3 **db)
{
	sqlite3_vfs *usual = sqlite3_vfs_find(NULL);
	int rc;

	if (!usual)
		return SQLITE_NOMEM;
	*system = (struct sift_sqlite_fd){ .vfs = *usual, .usual = usual, .fd = fd };
	snprintf(system->name, sizeof system->name, "perfsift-fd-%d", fd);
	system->vfs.zName = system->name;
	system->vfs.szOsFile = sift_max(usual->szOsFile, (int)sizeof(struct file));
	system->vfs.xOpen = vfs_open;
	system->vfs.xAccess = vfs_access;
	system->vfs.xFullPathname = vfs_full_path;
	rc = sqlite3_vfs_register(&system->vfs, 0);
	return rc ? rc : sqlite3_open_v2(system->name, db, flags, system->name);
}

void sift_sqlite_fd_free(struct sift_sqlite_fd *system)
{
	if (system->usual)
		sqlite3_vfs_unregister(&system->vfs);
}
