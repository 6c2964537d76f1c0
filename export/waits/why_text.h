/* An explanation in words: the answer, the causes by size, and the chain of tasks. */
#pragma once

#include "export/formats/writer.h"
#include "offcpu/why/stalls.h"

/* These are of a finding that has been looked into. */

/* Like "waiting for a lock held by flusher (7), which was running". */
void sift_put_reason(struct sift_writer *w, const struct sift_circumstances *more,
                     const struct sift_finding *finding);
/* A line for each task, and one for its stack. @indent is spaces. */
void sift_put_chain(struct sift_writer *w, const struct sift_circumstances *more,
                    const struct sift_finding *finding, const char *indent);

/* Whether the latest window has a finding at @place, which is large enough for that. */
bool sift_is_in_answer(const struct sift_explainer *explainer, size_t place);

/* These are of the explainer's latest window, and return 0 or -1. */

/* The largest causes, each with its time and reason. */
int sift_put_answer(struct sift_writer *w, struct sift_explainer *explainer, const char *separator);
/* The causes and the chain of the largest, which is left in the explainer's circumstances. */
int sift_put_findings(struct sift_writer *w, struct sift_explainer *explainer);
