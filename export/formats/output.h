/* An output file that appears whole or not at all: it is written beside its name, and then renamed. */
#pragma once

#include <limits.h>

#include "reader/base/error.h"

/* All zeros is closed. */
struct sift_output {
	const char *name; /* as the user gave it; NULL while closed */
	int fd;
	bool is_folder;
	char temp[PATH_MAX]; /* empty for a pipe or a device, which is written in place */
	char target[PATH_MAX];
};

int sift_output_open(struct sift_output *output, const char *path, struct sift_error *err);
/* The same for a file that only its owner may read. */
int sift_output_open_private(struct sift_output *output, const char *path, struct sift_error *err);
/*
 * The same for files that belong in the folder @path, which need not exist. Create them in the folder `fd`.
 * Those that are there already stay, unless they are replaced.
 */
int sift_output_open_folder(struct sift_output *output, const char *path, struct sift_error *err);
/* Both leave it closed, and do nothing if it already is. */
int sift_output_commit(struct sift_output *output, struct sift_error *err);
void sift_output_discard(struct sift_output *output);
/* Removes `temp`, with any files in it. It is safe in a signal handler. */
void sift_output_remove(const char *temp);
