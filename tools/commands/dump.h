#pragma once

#include "tools/session.h"

/* All of `dump`, which `script -D` is too. */
int sift_dump(struct sift_session *session, bool sorted);
