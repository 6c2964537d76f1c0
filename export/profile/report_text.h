/* `report` as text: perf's layout, which people and their scripts know. */
#pragma once

#include "decode/profile/call_tree.h"
#include "export/profile/figures.h"
#include "export/profile/keys.h"

struct sift_report_text {
	struct sift_writer *w;
	struct sift_key_columns *columns;
	struct sift_profile *profile;
	unsigned figures; /* a set of them; those that the profile lacks are left out */
	bool callers_first;
	bool color, hides_comments;
};

/* The section of one event or group: its heading, and each row with its tree. Returns 0 or -1. */
int sift_report_put(const struct sift_report_text *text, const struct sift_outline *outline,
                    struct sift_error *err);
