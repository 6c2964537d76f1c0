/* An explanation in words: the answer, the causes by size, and the chain of tasks. */
#pragma once

#include "export/formats/writer.h"
#include "offcpu/why/stalls.h"

/* These are of the explainer's latest window, and return 0 or -1. */

/* The largest causes, each like "416.0 ms waiting for a lock held by flusher (7), which was running". */
int sift_put_answer(struct sift_writer *w, struct sift_explainer *explainer, const char *separator);
/* The causes and the chain of the largest, which is left in the explainer's circumstances. */
int sift_put_findings(struct sift_writer *w, struct sift_explainer *explainer);
