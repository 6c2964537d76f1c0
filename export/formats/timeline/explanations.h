/* What `why` says of the longest waits on a timeline. */
#pragma once

#include "export/formats/markup.h"
#include "offcpu/timeline/timeline.h"
#include "offcpu/why/explanation.h"

/* Of the delays, and again of the sleeps. */
#define SIFT_MOST_EXPLAINED 5000

/* Writes the members `explanations` and `phrases` of TimelineData. Without an @explainer they are empty. */
int sift_timeline_put_explanations(struct sift_draft *draft, const struct sift_timeline *timeline,
                                   struct sift_explainer *explainer, struct sift_error *err);
