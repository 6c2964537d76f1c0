/*
 * The loop of a pass that wants events but no samples, where the sampler has nothing to add to the reader. It
 * is compiled around the first analysis that it feeds, so that an event stays in registers from the reader
 * on. That saves a sixth of the time, and is worth it only for an analysis that does little with each event.
 */
#pragma once

#include "decode/pass/pass.h"

/* Defines @name, for the `loop` of the analysis that has @take_event. */
#define SIFT_DEFINE_LOOP(name, take_event)                                    \
	static SIFT_HOT_LOOP int name(struct sift_pass *pass, uint64_t steps) \
	{                                                                     \
		return sift_pass_loop(pass, steps, take_event);               \
	}

/* Feeds the latest event to all, after the sampler has had it. */
int sift_pass_follow_and_feed(struct sift_pass *pass);

/* Feeds the latest event to @taker and those after it. */
static inline int sift_pass_feed_from(struct sift_pass *pass, const struct sift_event_taker *taker)
{
	for (; taker->take; taker++)
		if (taker->take(taker->state, pass, &pass->recording->event) < 0)
			return -1;
	return 0;
}

static SIFT_INLINE int sift_pass_loop(struct sift_pass *pass, uint64_t steps,
                                      int (*take_first)(void *, struct sift_pass *,
                                                        const struct sift_event *))
{
	struct sift_recording *recording = pass->recording;
	const struct sift_event *event = &recording->event;
	void *state = pass->of_events[0].state;

	while (steps--) {
		int rc = sift_recording_step(recording, pass->err);

		if (rc <= 0)
			return rc;
		if (sift_unlikely(rc != SIFT_PLAIN_SAMPLE))
			rc = sift_pass_follow_and_feed(pass);
		else if (!(rc = take_first(state, pass, event)))
			rc = sift_pass_feed_from(pass, &pass->of_events[1]);
		if (rc < 0)
			return -1;
	}
	return 1;
}
