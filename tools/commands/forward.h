/* The commands that belong to perfsift-record, which is looked for beside this program and then in PATH. */
#pragma once

#include "tools/session.h"

/* Runs it with @argv to its end, which Ctrl-C may bring about, and sets *@status to its exit status. Returns
 * 0 or -1. */
int sift_run_recorder(struct sift_session *session, char **argv, int *status);
