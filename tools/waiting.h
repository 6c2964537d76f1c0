/* What the commands about waits share: a recording opened for its waits. */
#pragma once

#include "offcpu/selection.h"
#include "offcpu/summary.h"
#include "offcpu/waits.h"
#include "tools/profiling.h"

/* --source, --states and --min. */
extern const struct sift_option sift_wait_options[];

enum sift_wait_needs {
	SIFT_NEEDS_STACKS = 1,
	SIFT_NEEDS_WAKERS = 2,
	SIFT_NEEDS_SCHEDULER = 4, /* the waits come from sched_switch, if the recording has it */
	SIFT_NEEDS_NO_WAITS = 8,  /* a recording that has none will do */
};

/* All zeros is closed. */
struct sift_waiting {
	struct sift_profiling profiling;
	struct sift_sched sched;
	struct sift_sched_step step;
	struct sift_paths paths;
	struct sift_user_stacks user_stacks;
	struct sift_waits waits;
	struct sift_wait_selection selection;
	char states[32];
	bool at_end;
};

/*
 * Opens a recording as sift_profiling_open() does, with the source that --source names or that suits. Close
 * it even after a failure.
 */
int sift_waiting_open(struct sift_waiting *waiting, struct sift_session *session, const char *path,
                      unsigned needs);

/*
 * Moves on to the next event, and after the last to each wait that is still open; waits.ended has the news.
 * Returns as sift_sampler_next() does, though there are hits only if the sampler's skips_hits is cleared.
 */
static inline int sift_waiting_next(struct sift_waiting *waiting, struct sift_error *err)
{
	struct sift_sampler *sampler = &waiting->profiling.sampler;
	const struct sift_event *event = &sampler->recording->event;
	int rc = waiting->at_end ? 0 : sift_sampler_next(sampler, err);

	waiting->waits.ended_count = 0;
	waiting->step.kind = SIFT_SCHED_OTHER;
	waiting->at_end = !rc;
	if (rc != SIFT_SAMPLED_EVENT)
		return rc || (rc = sift_waits_next_open(&waiting->waits, err)) <= 0 ? rc : SIFT_SAMPLED_EVENT;
	if (sift_sched_feed(&waiting->sched, event, &waiting->step, err) < 0 ||
	    sift_waits_feed(&waiting->waits, event, &waiting->step, err) < 0)
		return -1;
	return rc;
}

/* Warns where a finished @summary lacks what its keys ask for, and unless @footnoted, of waits set apart. */
void sift_waiting_review(const struct sift_waiting *waiting, struct sift_session *session,
                         const struct sift_wait_summary *summary, bool footnoted);
/* If @rc is 0, first warns of what was missing or left out. Returns @rc. */
int sift_waiting_close(struct sift_waiting *waiting, struct sift_session *session, int rc);
