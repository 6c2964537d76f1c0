/*
 * Where a recording goes. A file is begun without a name, and takes its own only once the workload runs,
 * so a recorder that fails to start leaves an earlier recording alone.
 */
#pragma once

#include "tools/record/archive/keeping.h"
#include "tools/record/pt/kcore.h"
#include "tools/session.h"

/* All zeros is closed. */
struct sift_destination {
	const char *name; /* for messages */
	int fd;
	bool is_stdout, is_stream; /* what is no regular file gets the pipe form */
	struct sift_output file;
	struct sift_output copies[SIFT_KCORE_FILES]; /* open if the recording is to be a folder */
	struct sift_archive_path archive;            /* of the earlier recording; or empty */
	bool old_has_archive;                        /* the one before that has one, which ends with it */
};

/* It borrows @path. */
int sift_destination_open(struct sift_destination *destination, struct sift_session *session,
                          const char *path);
/* Makes the recording a folder. The files of its kcore_dir, @fds, can be written until it is published. */
int sift_destination_make_folder(struct sift_destination *destination, int fds[static SIFT_KCORE_FILES],
                                 struct sift_error *err);
/* Gives the file its name, and an earlier one that name and ".old". The earlier one's archive follows it. */
int sift_destination_publish(struct sift_destination *destination, struct sift_error *err);
/* Removes a file that was never published, and leaves it all zeros. */
void sift_destination_close(struct sift_destination *destination);
