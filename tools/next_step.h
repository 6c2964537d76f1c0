/* The command that digs further into what `why` has found. */
#pragma once

#include "offcpu/why/explanation.h"
#include "tools/session.h"

/* For the largest finding of the latest window. The line can be pasted into a shell. */
void sift_put_next_step(struct sift_session *session, const struct sift_explainer *explainer);
