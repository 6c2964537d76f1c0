/* `diff` as text: the baseline's share, and then a column of change for each other recording. */
#pragma once

#include "decode/profile/comparison.h"
#include "export/profile/keys.h"

struct sift_diff_text {
	struct sift_writer *w;
	struct sift_key_columns *columns;
	const struct sift_comparison *comparison;
	const char *const *files;
	bool color, show_periods;
};

void sift_diff_put_text(const struct sift_diff_text *text);
