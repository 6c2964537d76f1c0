/*
 * An output that appears whole or not at all, and replaces no input. It has no name while it is written, so
 * even SIGKILL leaves nothing. Where the file system cannot do that, as on NFS, it has a hidden one.
 */
#pragma once

#include <limits.h>

#include "export/formats/permissions.h"
#include "reader/base/error.h"

/* All zeros is closed. The members before the blank line may be changed until it is committed. */
struct sift_output {
	struct sift_permissions permissions;
	bool is_database; /* the logs that SQLite kept beside an earlier one go with that */
	bool keeps_old;   /* nothing of the earlier file is lost, so that may be an input */
	bool is_shared;   /* it is a folder that other programs may be making and filling at the same time */

	const char *name; /* as the user gave it; NULL while closed */
	int fd;
	bool is_folder;
	char target[PATH_MAX]; /* empty for a pipe or a device, which is written in place */
	char temp[PATH_MAX];   /* the hidden name, while it has one */
};

/* A file in a folder that is an output. Starts as { name }. In a shared one, that may be SUBFOLDER/FILE. */
struct sift_output_member {
	const char *name;
	enum {
		SIFT_MEMBER_UNOPENED,
		SIFT_MEMBER_NAMELESS,
		SIFT_MEMBER_HIDDEN, /* in the folder `temp` */
	} state;
	int fd; /* while it is nameless */
};

/* Calls return 0 or -1. Open outputs before starting threads: to read the umask is to change it. */

int sift_output_open(struct sift_output *output, const char *path, struct sift_error *err);
/* The same for a file that only its owner may read. */
int sift_output_open_private(struct sift_output *output, const char *path, struct sift_error *err);
/* The same even if @path is a folder. The caller then moves that away, or changes `target`. */
int sift_output_open_beside(struct sift_output *output, const char *path, struct sift_error *err);
/* Opens an output for members of the folder @path, which need not exist. Its other files stay. */
int sift_output_open_folder(struct sift_output *output, const char *path, struct sift_error *err);

/* Lets other threads append to members of their own. */
int sift_output_admit_threads(struct sift_output *folder, struct sift_error *err);
int sift_output_append(struct sift_output *folder, struct sift_output_member *member, const void *bytes,
                       size_t size, struct sift_error *err);
/* Makes @member a part of what is committed. Do that for each, once all are written. */
int sift_output_include(struct sift_output *folder, struct sift_output_member *member,
                        struct sift_error *err);
void sift_output_member_close(struct sift_output_member *member);

/* Fails if a file would replace one of the inputs so far. Committing checks again. */
int sift_output_check(const struct sift_output *output, struct sift_error *err);
/* Both leave it closed, and do nothing if it already is. */
int sift_output_commit(struct sift_output *output, struct sift_error *err);
void sift_output_discard(struct sift_output *output);
/* Removes `temp`, with any files in it. It is safe in a signal handler. */
void sift_output_remove(const char *temp);

/* Whether it is open, and no pipe or device. */
static inline bool sift_output_is_stored(const struct sift_output *output)
{
	return output->name && *output->target;
}

/* Whether @path, which may be NULL, ends in an @extension such as ".html", in either case. */
bool sift_has_extension(const char *path, const char *extension);
