/* A profile as `report` was asked to show it, in text or in the browser. */
#pragma once

#include "decode/analyses/merged_profile.h"
#include "offcpu/wait_profile.h"
#include "tools/inputs.h"
#include "tools/profile/request.h"

struct sift_report {
	struct sift_session *session;
	struct sift_profile_request request;
	struct sift_outline outline;
	unsigned figures;
	enum sift_toggle callers_first; /* unless it is said, that goes with children */
	bool of_waits, is_browsed;
	const char *event; /* the only one to show, or the first to browse; NULL for all */
	struct sift_wait_options waits;
	struct sift_steps steps;
	struct sift_inputs inputs;

	struct sift_pass *pass; /* NULL if there are many recordings */
	struct sift_merged_profile merged;
	struct sift_profile *profile; /* of one of those two */
};

static inline bool sift_report_has_callers_first(const struct sift_report *report)
{
	return sift_toggled(report->callers_first, report->profile->options.children);
}

/* An event's name needs no modifiers. */
static inline bool sift_report_names_event(const struct sift_report *report, size_t event)
{
	const struct sift_attr *attr = report->profile->events.at[event].attr;
	struct sift_text rest = sift_text_of(attr ? attr->name : "");

	return attr &&
	       (!report->event || (sift_text_skip(&rest, report->event) && (!rest.len || *rest.at == ':')));
}
