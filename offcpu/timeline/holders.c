#include "offcpu/timeline/holders.h"

#include "offcpu/contention.h"

static struct sift_timeline_holder describe(struct sift_timeline *timeline, const struct sift_holder *holder,
                                            bool with_cpu)
{
	struct sift_timeline_holder shown = { .cpu = with_cpu ? holder->cpu : -1, .ns = holder->ns };

	if (!holder->task)
		return shown;
	shown.name = sift_timeline_name(timeline, holder->task);
	shown.tid = holder->task->tid;
	sift_vec_each(track, &timeline->threads)
		if ((*track)->task_id == holder->task->id)
			shown.thread = (*track)->number;
	return shown;
}

static int finish(void *state, struct sift_pass *pass)
{
	const struct sift_history *history = sift_pass_state(pass, &sift_history_analysis);
	struct sift_timeline *timeline = state;
	struct sift_contention contention = { 0 };

	sift_vec_each(delay, &timeline->worst) {
		int32_t tid = timeline->threads.at[delay->thread - 1]->tid;
		const struct sift_wait *wait = sift_history_find(history, tid, delay->slice.end_ns);

		if (!wait || !wait->readying.time)
			continue;
		timeline->failed |= !sift_contention_find(&contention, history, wait);
		/* The last place is for the time that is unknown. */
		for (size_t i = 0; i < sift_min(contention.holders.len, SIFT_COUNT(delay->holders) - 1); i++)
			delay->holders[delay->holder_count++] =
				describe(timeline, &contention.holders.at[i], contention.migrations);
		if (contention.unknown_ns)
			delay->holders[delay->holder_count++] = (struct sift_timeline_holder){
				.tid = -1, .cpu = -1, .ns = contention.unknown_ns
			};
	}
	sift_vec_free(&contention.holders);
	return timeline->failed ? sift_no_memory(pass->err) : 0;
}

int sift_timeline_find_holders(struct sift_timeline *timeline, struct sift_origin *origin,
                               struct sift_error *err)
{
	static const struct sift_analysis listing = { .finish = finish };
	/* Delays come from the scheduler's events or records, even if the recording has BPF waits too. */
	struct sift_wait_options waits = { .names_source = true, .source = SIFT_SOURCE_SCHED };
	struct sift_pass pass = { origin, err, .ignores_trace = true };
	sift_wait_targets targets = { 0 };
	int rc;

	if (!timeline->worst.len)
		return 0;
	if (!sift_vec_reserve(&targets, timeline->worst.len))
		return sift_no_memory(err);
	sift_vec_each(delay, &timeline->worst)
		targets.at[targets.len++] = (struct sift_wait_target){ .runnable_ns = delay->slice.start_ns,
			                                               .end_ns = delay->slice.end_ns };
	if (sift_sched_needs_records(&origin->recording->header))
		waits.source = SIFT_SOURCE_SWITCH;
	sift_pass_add(&pass, &sift_waits_analysis, &waits);
	sift_pass_add(&pass, &sift_history_analysis, &targets);
	sift_pass_add(&pass, &listing, timeline);
	rc = sift_pass_run(&pass);
	sift_pass_free(&pass);
	sift_vec_free(&targets);
	return rc;
}
