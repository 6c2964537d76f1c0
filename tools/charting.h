/* The reading half of `timeline`: one pass over a recording, for a timeline and its flame graphs. */
#pragma once

#include "export/formats/flame/flame.h"
#include "export/formats/timeline/timeline.h"
#include "tools/session.h"

/* Set the timeline's first members, and leave the rest zero. */
struct sift_chart {
	struct sift_timeline timeline;
	SIFT_VEC(struct sift_flame) flames; /* those that are not empty */
};

/* Opens the input, and leaves @chart finished. Its flame graphs borrow from the session's recording. */
int sift_chart_read(struct sift_chart *chart, struct sift_session *session, bool with_flames);
void sift_chart_free(struct sift_chart *chart);
