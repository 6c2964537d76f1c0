/*
 * Lets SQLite write a database into an open file, which need have no name. Its own VFS wants a path, and
 * follows no link in /proc. Nothing is locked or synced, and there can be no journal.
 */
#pragma once

#include <sqlite3.h>

/* All zeros is unused. It must not move while it is in use. */
struct sift_sqlite_fd {
	sqlite3_vfs vfs;
	sqlite3_vfs *usual; /* for temporary files */
	int fd;
	char name[32];
};

/* As sqlite3_open_v2(). @fd stays the caller's. */
int sift_sqlite_fd_open(struct sift_sqlite_fd *system, int fd, int flags, sqlite3 **db);
/* After the connection is closed. */
void sift_sqlite_fd_free(struct sift_sqlite_fd *system);
