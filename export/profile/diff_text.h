/* `diff` as text: the baseline's share, and then a column of change for each other recording. */
#pragma once

#include "decode/profile/comparison.h"
#include "export/profile/figures.h"
#include "export/profile/keys.h"

struct sift_diff_text {
	struct sift_writer *w;
	struct sift_key_columns *columns;
	const struct sift_comparison *comparison;
	const char *const *files;
	bool color, show_periods, hides_comments;
};

void sift_diff_put_text(const struct sift_diff_text *text);

/* The column of the baseline's share for profile 0, and of the change for any other. */
const char *sift_diff_figure_heading(const struct sift_comparison *comparison, size_t index);
int sift_diff_figure_width(const struct sift_comparison *comparison, size_t index);
struct sift_figure_text sift_diff_figure(const struct sift_comparison *comparison,
                                         const struct sift_compared *row, size_t index);
