/* Samples as rows that need no join: with names in place of ids, and the stack as a list. */
#pragma once

#include "decode/pass/pass.h"

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_flat_rows {
	struct sift_sink *sink;
	struct sift_text host;

	SIFT_VEC(struct sift_value) frames;
	struct sift_intern names; /* of frames that do not go by their symbol */
};

extern const struct sift_table sift_flat_samples_table;

/* @path is NULL if the hit has no stack. Its names are null unless it has been located. */
int sift_flat_rows_put(struct sift_flat_rows *rows, const struct sift_hit *hit, const struct sift_path *path,
                       bool cut_short, struct sift_error *err);
void sift_flat_rows_free(struct sift_flat_rows *rows);
