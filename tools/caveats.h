/* Whoever is passed a page or a picture has seen neither the command nor its warnings, so it carries both. */
#pragma once

#include "tools/session.h"

/* From now on, warnings also go to @lines, which starts empty. If @names_filters, a line on those comes
 * first. */
void sift_caveats_begin(struct sift_session *session, struct sift_writer *lines, bool names_filters);
/* Adds the warnings that the session has still to give. Call it before @lines is freed, even after a failure.
 */
void sift_caveats_end(struct sift_session *session);
