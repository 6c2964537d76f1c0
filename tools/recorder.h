/* Runs perfsift-record, which is looked for beside this program and then in PATH. */
#pragma once

#include "tools/session.h"

/* Takes the place of this process, and returns only on failure. @argv ends with NULL. */
int sift_become_recorder(struct sift_session *session, char **argv);
/* Runs it to its end, which Ctrl-C may bring about, and sets *@status to its exit status. Returns 0 or -1. */
int sift_run_recorder(struct sift_session *session, char **argv, int *status);
