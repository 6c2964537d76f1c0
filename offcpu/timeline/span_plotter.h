/* Puts the spans of every family that a pass has on a timeline. Failures stick in the timeline. */
#pragma once

#include "offcpu/timeline/timeline.h"
#include "offcpu/waits.h"

/* Starts as zeros. Free `firsts` at the end. */
struct sift_span_plotter {
	struct sift_timeline *timeline;
	const struct sift_waits *waits;
	uint64_t hidden; /* selected spans that a gap or a twin kept from being measured */

	struct sift_span_feed {
		struct sift_span_plotter *plotter;
		enum sift_slice_kind kind;
		const struct sift_spans *spans;
	} feeds[SIFT_SLICE_KINDS];
	struct sift_keyed firsts; /* each kind of span that a task or a disk has had */
	bool has_lone_exit;       /* some system call's entry was not recorded */
};

/* For the start of an analysis that uses the families' analyses. */
void sift_span_plotter_start(struct sift_span_plotter *plotter, struct sift_pass *pass,
                             struct sift_timeline *timeline, const struct sift_waits *waits);

/* Whether @attr is a tracepoint of a subsystem whose spans the pass finds. */
bool sift_spans_stand_for(const struct sift_pass *pass, const struct sift_attr *attr);
