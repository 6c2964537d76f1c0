/*
 * The terminal browser of `report` and `diff`. It works on profiles in memory, and never reads a recording.
 *
 *	sift_browser_prepare(&report);
 *	... read the profile ...
 *	rc = sift_browse(&report, NULL);
 */
#pragma once

#include "decode/profile/comparison.h"
#include "tools/profile/report.h"

/* Recordings that have each been read with the report's options. */
struct sift_browsed_diff {
	struct sift_comparison settings; /* an empty one */
	const char *const *files;
	struct sift_pass *const *passes;
	bool baseline_only;
};

/* Whether to open it, given --tui and --stdio. Returns 1, 0 for text, or -1 if --tui cannot be. */
int sift_browser_is_wanted(struct sift_session *session, bool tui, bool stdio);
/* Has the profile keep all that can be asked of it later, and the session its warnings. Returns 0 or -1. */
int sift_browser_prepare(struct sift_report *report);
/* Runs until the user leaves, and restores the terminal. @diff is NULL for a report. Returns 0 or -1. */
int sift_browse(struct sift_report *report, const struct sift_browsed_diff *diff);
