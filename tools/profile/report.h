/* A profile as `report` was asked to show it, in text or in the browser. */
#pragma once

#include "decode/pass/pass.h"
#include "offcpu/wait_profile.h"
#include "tools/profile/request.h"

struct sift_report {
	struct sift_session *session;
	struct sift_profile_request request;
	struct sift_outline outline;
	unsigned figures;
	enum sift_toggle callers_first; /* unless it is said, that goes with children */
	bool of_waits;

	struct sift_pass pass;
	struct sift_wait_profile waits;
	struct sift_profile *profile;
};

static inline bool sift_report_has_callers_first(const struct sift_report *report)
{
	return sift_toggled(report->callers_first, report->profile->options.children);
}
