/* Makes the archive of a recording, for `archive` and for `record --archive`. */
#pragma once

#include "decode/symbols/beside.h"
#include "decode/symbols/containers.h"
#include "tools/record/capture/held.h"
#include "tools/session.h"

struct sift_archive_request {
	const char *recording;
	const char *output;                 /* "-" for standard output; NULL for the usual name */
	struct sift_containers *containers; /* those already known, to which it adds */
	const struct sift_held *held;       /* may be NULL */
	bool only_kernel;                   /* and its modules */
};

/* Says on the console what it packed and what it could not find. Returns 0, or -1 with the session's error
 * set. */
int sift_archive_make(struct sift_session *session, const struct sift_archive_request *request);
