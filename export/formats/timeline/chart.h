/* What `timeline` shows: a timeline and its flame graphs, from the analyses of one pass. */
#pragma once

#include "decode/pass/origin.h"
#include "export/formats/flame/flame.h"
#include "offcpu/timeline/timeline.h"

/* Set the timeline's first members, and leave the rest zero. */
struct sift_chart {
	struct sift_timeline timeline;
	SIFT_VEC(struct sift_flame) flames; /* those that are not empty */
};

/* Leaves @chart finished. Its flame graphs borrow from the origin's recording. */
int sift_chart_read(struct sift_chart *chart, struct sift_origin *origin, bool with_flames,
                    struct sift_error *err);
void sift_chart_free(struct sift_chart *chart);
