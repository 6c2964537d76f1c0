/*
 * Where a recording goes. A file is begun under another name, and takes its own only once the workload runs,
 * so a recorder that fails to start leaves an earlier recording alone.
 */
#pragma once

#include "tools/session.h"

/* All zeros is closed. */
struct sift_destination {
	const char *name; /* for messages */
	int fd;
	bool is_stdout, is_stream; /* what is no regular file gets the pipe form */
	struct sift_output file;
	char folder[PATH_MAX +
	            sizeof ".d"]; /* that the file is to go into, until it is published; or empty */
};

/* The one that -o names. */
int sift_destination_open(struct sift_destination *destination, struct sift_session *session);
/* Makes the recording a folder, to which other files may be added until it is published. */
int sift_destination_make_folder(struct sift_destination *destination, struct sift_error *err);
/* Gives the file its name, and an earlier one that name and ".old". */
int sift_destination_publish(struct sift_destination *destination, struct sift_error *err);
/* Removes a file that was never published. */
void sift_destination_close(struct sift_destination *destination);
