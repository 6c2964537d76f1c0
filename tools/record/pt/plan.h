/* What a recording with intel_pt is to keep, and what that asks of its events. Nothing is opened here. */
#pragma once

#include "tools/record/events/events.h"
#include "tools/session.h"

/* --snapshot, --aux-sample and --kcore. */
extern const struct sift_option sift_pt_options[];

enum sift_pt_mode {
	SIFT_PT_OFF,
	SIFT_PT_WHOLE,     /* the buffers are drained as they fill */
	SIFT_PT_SNAPSHOTS, /* they are overwritten, and copied on request */
	SIFT_PT_SAMPLES,   /* they are overwritten, and the kernel copies their end into samples */
};

struct sift_pt_plan {
	enum sift_pt_mode mode;
	size_t ring_size; /* of each AUX buffer; the caller may set it beforehand, from -m */
	size_t snapshot_size;
	bool snapshot_at_exit;
	bool is_timed;       /* the trace has TSC packets */
	bool is_constrained; /* the user may lock little memory, so the other buffers should be small too */
};

/*
 * Before the sampling options are applied. Moves the trace's group to the front of @list, since the first
 * event on a CPU owns its buffer, and fixes the settings that a trace needs.
 */
int sift_pt_plan_make(struct sift_pt_plan *plan, struct sift_event_list *list, struct sift_session *session);
