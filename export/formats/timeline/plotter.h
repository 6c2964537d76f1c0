/*
 * Puts what the scheduler's state machine, the waits, the sampler and a hardware trace tell on a timeline,
 * as far as its filter selects it. It judges nothing for itself. Failures stick in the timeline.
 */
#pragma once

#include "decode/pt/synth/functions.h"
#include "export/formats/timeline/timeline.h"
#include "offcpu/waits.h"

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_plotter {
	struct sift_timeline *timeline;
	const struct sift_waits *waits;

	SIFT_VEC(struct sift_loose_ends) loose_ends; /* by task */
	SIFT_VEC(bool) has_switched;                 /* by CPU */
};

/* Takes an event, what the machine made of it, and the waits that it ended. */
void sift_plot_event(struct sift_plotter *plotter, const struct sift_event *event,
                     const struct sift_sched_step *step);
/* After the last event: takes the wait that sift_waits_next_open() found. */
void sift_plot_open_wait(struct sift_plotter *plotter);
/* And then: adds the slices that run into an end of the trace. */
void sift_plot_open_slices(struct sift_plotter *plotter);

void sift_plot_sample(struct sift_plotter *plotter, const struct sift_hit *hit, const struct sift_path *path);
void sift_plot_call(struct sift_plotter *plotter, const struct sift_call *call);
void sift_plot_trace_error(struct sift_plotter *plotter, const struct sift_pt_item *item);

void sift_plotter_free(struct sift_plotter *plotter);
