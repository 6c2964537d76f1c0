#include "offcpu/why/worst.h"

#include <inttypes.h>

#include "sched/review.h"

/* A wait goes by its end, if it has one. */
static inline bool is_in_window(const struct sift_filter *filter, const struct sift_wait *wait)
{
	uint64_t start_ns = wait->start_ns, end_ns = wait->end_ns;

	return sift_wait_is_unended(wait) ? !filter->cpus.len && sift_filter_clip(filter, &start_ns, &end_ns)
	                                  : sift_filter_moment(filter, end_ns, wait->cpu);
}

/* It has no measured delay to be ranked by, and yet comes first. */
static inline bool is_hang_among_delays(const struct sift_worst *worst, const struct sift_wait *wait)
{
	const struct sift_filter *filter = worst->filter;

	return sift_unlikely(wait->concern) && sift_wait_is_unended(wait) && !worst->at_ns &&
	       !worst->of_blocked && is_in_window(filter, wait) && sift_filter_task(filter, wait->task);
}

/* What the wait is ranked by, plus 1; or 0 if it is no candidate. */
static inline uint64_t rank_of(const struct sift_worst *worst, const struct sift_wait *wait)
{
	const struct sift_filter *filter = worst->filter;

	if (wait->kind == SIFT_WAIT_ACCUMULATED)
		return 0;
	if (worst->at_ns && (worst->at_ns < wait->start_ns || worst->at_ns > wait->end_ns))
		return 0;
	/* Where one wait ends just as another begins, the later is meant. */
	if (worst->at_ns)
		return worst->at_ns < wait->end_ns ? 2 : 1;
	if (!is_in_window(filter, wait))
		return 0;
	if (worst->of_blocked)
		return (wait->kind == SIFT_WAIT_WHOLE || sift_wait_is_bound(wait)) && wait->state != 'R'
		               ? 1 + sift_wait_rank(wait, wait->readying.time ? sift_wait_blocked_ns(wait)
		                                                              : sift_wait_length(wait))
		               : 0;
	return wait->readying.time && !sift_wait_is_unended(wait) ? 1 + wait->end_ns - wait->readying.time
	                                                          : 0;
}

static int take_wait(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_wait *wait = item;
	struct sift_worst *worst = state;
	uint64_t rank = rank_of(worst, wait);

	if (is_hang_among_delays(worst, wait) &&
	    !sift_longest_offer(&worst->hangs, wait, sift_wait_rank(wait, sift_wait_length(wait))))
		return sift_no_memory(pass->err);
	if (rank && rank >= worst->longest.threshold && sift_filter_task(pass->filter, wait->task) &&
	    !sift_longest_offer(&worst->longest, wait, rank))
		return sift_no_memory(pass->err);
	return 0;
}

static int refuse_moment(struct sift_worst *worst, struct sift_pass *pass)
{
	const struct sift_health *health = pass->header->health;
	uint64_t first_ns = sift_health_first_ns(health), last_ns = sift_health_last_ns(health);

	if (worst->at_ns < first_ns || worst->at_ns > last_ns)
		return sift_fail(
			pass->err, SIFT_WRONG_INPUT,
			"--at is outside %s, which runs from %.6f to %.6f, that is from +0s to +%.6fs",
			pass->header->name, first_ns / 1e9, last_ns / 1e9,
			(last_ns - health->start_ns) / 1e9);
	return sift_fail(
		pass->err, SIFT_WRONG_INPUT,
		"thread %" PRId64
		" was not waiting at that time: it was running, or did not exist, or its switches were lost; "
		"`perfsift offcpu --list --tid %" PRId64 "` shows when it waited",
		pass->filter->tids.at->first, pass->filter->tids.at->first);
}

static bool add_target(struct sift_worst *worst, const struct sift_wait *wait, bool is_whole)
{
	return sift_vec_push(&worst->targets,
	                     (struct sift_wait_target){ wait->task, wait->end_ns, is_whole });
}

static int finish(void *state, struct sift_pass *pass)
{
	struct sift_worst *worst = state;
	size_t most = worst->longest.most, hangs;

	if (sift_require_tids(pass, false) < 0)
		return -1;
	sift_longest_sort(&worst->longest);
	sift_longest_sort(&worst->hangs);
	if (worst->at_ns && !worst->longest.waits.len)
		return refuse_moment(worst, pass);
	if (!worst->longest.waits.len)
		sift_pass_warn(pass, "no %s was measured in %s%s",
		               worst->of_blocked ? "blocked wait" : "delay", pass->header->name,
		               sift_filter_is_set(worst->filter) ? " that passes the filters" : "");
	/* Half of the places are left to delays. */
	hangs = sift_min(worst->hangs.waits.len, most - sift_min(worst->longest.waits.len, most / 2));
	for (size_t i = 0; i < hangs; i++)
		if (!add_target(worst, &worst->hangs.waits.at[i].wait, true))
			return sift_no_memory(pass->err);
	for (size_t i = 0; i < sift_min(worst->longest.waits.len, most - hangs); i++) {
		const struct sift_wait *wait = &worst->longest.waits.at[i].wait;
		bool is_whole =
			worst->of_blocked || sift_wait_is_unended(wait) ||
			(worst->at_ns && (!wait->readying.time || wait->readying.time > wait->start_ns));

		if (!add_target(worst, wait, is_whole))
			return sift_no_memory(pass->err);
	}
	return 0;
}

static int start(void *state, struct sift_pass *pass, const void *options)
{
	const struct sift_worst_options *given = options;
	struct sift_worst *worst = state;

	worst->filter = pass->filter;
	worst->of_blocked = given->of_blocked;
	worst->hangs.most = worst->longest.most = given->most;
	if (!sift_waits_listen(pass, take_wait, worst, SIFT_WAITS_JUDGED))
		return -1;
	return sift_moment_resolve(&given->at, pass->header, &worst->at_ns, pass->err);
}

static void free_state(void *state)
{
	struct sift_worst *worst = state;

	sift_vec_free(&worst->longest.waits);
	sift_vec_free(&worst->hangs.waits);
	sift_vec_free(&worst->targets);
}

const struct sift_analysis sift_worst_analysis = {
	.size = sizeof(struct sift_worst),
	SIFT_NEEDS(&sift_history_analysis),
	.is_restartable = true,
	.start = start,
	.finish = finish,
	.free = free_state,
};
