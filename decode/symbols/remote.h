/*
 * Files from the debuginfod servers that DEBUGINFOD_URLS names. The client library is loaded only when it is
 * needed, since it and its thirty dependencies take longer to start than most commands take to run.
 */
#pragma once

#include "decode/symbols/filename.h"

enum sift_remote_file {
	SIFT_REMOTE_CODE,
	SIFT_REMOTE_DEBUG
};

/* All zeros is ready for use. */
struct sift_remote {
	bool tried;
	void *library;
	struct debuginfod_client *client;
};

/* A copy in the client's cache; or none, whatever the reason. */
struct sift_filename sift_remote_fetch(struct sift_remote *remote, enum sift_remote_file which,
                                       struct sift_bytes build_id);
void sift_remote_free(struct sift_remote *remote);
