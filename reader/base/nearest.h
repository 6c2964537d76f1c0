/* Finds what a mistyped word was meant to be. Starts with: struct sift_nearest nearest = { .typed = ... }. */
#pragma once

#include "reader/base/error.h"

struct sift_nearest {
	struct sift_text typed;
	const char *best; /* NULL while no candidate is close */
	size_t distance;
};

void sift_nearest_offer(struct sift_nearest *nearest, const char *candidate);
/* Appends "; did you mean PREFIXbest?" to @err, if there is a best. Returns whether there is. */
bool sift_nearest_suggest(const struct sift_nearest *nearest, const char *prefix, struct sift_error *err);
