/*
 * Puts what the scheduler's state machine, the waits, the sampler and a hardware trace tell on a timeline,
 * as far as its filter selects it. It judges nothing for itself. Failures stick in the timeline.
 */
#pragma once

#include "decode/pt/functions.h"
#include "offcpu/timeline/timeline.h"
#include "offcpu/waits.h"
#include "sched/stays.h"

struct sift_plotter {
	struct sift_timeline *timeline;
	const struct sift_waits *waits;
};

/* After the machine and the waits have had @event. */
void sift_plot_event(struct sift_plotter *plotter, const struct sift_event *event);
void sift_plot_stay(struct sift_plotter *plotter, const struct sift_stay *stay);
void sift_plot_wait(struct sift_plotter *plotter, const struct sift_wait *wait);
void sift_plot_sample(struct sift_plotter *plotter, const struct sift_hit *hit, const struct sift_path *path);
void sift_plot_call(struct sift_plotter *plotter, const struct sift_call *call);
void sift_plot_trace_error(struct sift_plotter *plotter, const struct sift_pt_item *item);
