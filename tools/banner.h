/* The comment with which --header describes a recording. */
#pragma once

#include "tools/session.h"

int sift_session_put_banner(struct sift_session *session, const struct sift_recording *recording,
                            struct sift_writer *w);
