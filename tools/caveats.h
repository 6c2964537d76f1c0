/* Whoever is passed a page or a picture has seen neither the command nor its warnings, so it carries both. */
#pragma once

#include "tools/session.h"

/* From now on, warnings also go to the session's `caveats`. If @names_filters, a line on those comes first.
 */
void sift_caveats_begin(struct sift_session *session, bool names_filters);
/* Adds the warnings that the session would give only in the end, and takes no more. Returns 0 or -1. */
int sift_caveats_complete(struct sift_session *session);
