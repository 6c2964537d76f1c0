/* `report` as text: perf's layout, which people and their scripts know. */
#pragma once

#include "decode/profile/call_tree.h"
#include "export/profile/keys.h"

struct sift_report_text {
	struct sift_writer *w;
	struct sift_key_columns *columns;
	const struct sift_profile *profile;
	bool color, show_samples;
};

/* Starts the section of one event, given those of its entries that will be shown. */
void sift_report_put_heading(const struct sift_report_text *text, struct sift_entry *const *entries,
                             size_t count);
void sift_report_put_entry(const struct sift_report_text *text, const struct sift_entry *entry,
                           const struct sift_call_tree *tree);
