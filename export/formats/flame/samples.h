/* The samples of one event, summed by thread and call path, on their way into a flame graph. */
#pragma once

#include "export/formats/flame/calls.h"

struct sift_flame_sum {
	const struct sift_task *task;
	const char *comm; /* at the time */
	const struct sift_path *path;
	bool cut_short;
	struct sift_amount amount;
};

/* A sample with no period still happened, and needs a width. */
static inline struct sift_flame_sum sift_flame_sum_of(const struct sift_hit *hit,
                                                      const struct sift_path *path, bool cut_short)
{
	return (struct sift_flame_sum){
		hit->task, hit->task->comm, path, cut_short, { 1, sift_max(hit->period, 1) }
	};
}

/* All zeros takes the first of the recording's events that turns out to have hits. */
struct sift_flame_samples {
	const struct sift_attr *event; /* that is being summed */
	bool event_is_fixed;
	uint32_t first_index; /* events from this one on come before the others */

	const struct sift_attr *other_event; /* the first of the others that had hits; NULL if none did */
	SIFT_VEC(struct sift_flame_sum) sums;
	struct sift_intern keys; /* of the sums, in the same order */
	struct sift_paths paths;
};

/* Reads the stack of @hit with @stack, if it is wanted. */
int sift_flame_samples_feed(struct sift_flame_samples *samples, const struct sift_hit *hit,
                            struct sift_stack *stack, struct sift_error *err);
/* For a caller that has read the stack itself, into paths of its own. */
int sift_flame_samples_add(struct sift_flame_samples *samples, struct sift_flame_sum more,
                           struct sift_error *err);
/* Adds the sums to @flame, weighted by period. Their tasks and resolver must still be there. */
int sift_flame_samples_pour(const struct sift_flame_samples *samples, struct sift_flame *flame,
                            enum sift_flame_side side, struct sift_error *err);
void sift_flame_samples_free(struct sift_flame_samples *samples);
