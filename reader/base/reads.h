/*
 * The files that a command has read. Its output must replace none of them, and may have to be as private as
 * they are. All zeros is empty; free `files` at the end.
 */
#pragma once

#include <pthread.h>
#include <sys/stat.h>

#include "reader/base/keyed.h"

struct sift_read_file {
	uint64_t key[2]; /* its device and inode */
	mode_t mode;
	gid_t group;
};

struct sift_reads {
	struct sift_keyed files; /* of struct sift_read_file */
	bool no_memory;          /* sticks */
	pthread_mutex_t lock;    /* any thread may note a file */
};

/* These do nothing if @reads is NULL. The second also takes a @path that is NULL, or leads nowhere. */
void sift_reads_note(struct sift_reads *reads, const struct stat *status);
void sift_reads_note_path(struct sift_reads *reads, const char *path);
/* Whether @path leads to one of them. */
bool sift_reads_include(const struct sift_reads *reads, const char *path);
