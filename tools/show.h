/* The whole of a command that shows one table of one analysis. */
#pragma once

#include "decode/pass/pass.h"
#include "tools/session.h"

/* Runs @analysis over @origin, and shows session->table. */
int sift_show_table(struct sift_session *session, struct sift_origin *origin,
                    const struct sift_analysis *analysis, const void *options);
