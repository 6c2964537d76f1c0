/* Shows the spans of any family. */
#pragma once

#include "decode/spans/baseline.h"
#include "tools/inputs.h"

/* The input, or the baseline. */
struct sift_span_side {
	struct sift_side *recordings;
	const struct sift_spans *spans; /* of the one pass, or else `merged`; NULL if there is no such side */
	struct sift_spans merged;
};

struct sift_span_results {
	enum sift_span_table table;
	uint64_t top;
	struct sift_span_side before, after;
	struct sift_span_baseline baseline; /* if there is one */
};

/* Returns 0 or -1. */
int sift_span_results_show(const struct sift_span_results *results, struct sift_session *session);
/* Puts what makes @group one, with a comma and a space after each key. */
void sift_put_span_keys(struct sift_writer *w, const struct sift_spans *spans,
                        const struct sift_span_group *group);
