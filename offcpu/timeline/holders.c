#include "offcpu/timeline/holders.h"

#include "offcpu/why/contention.h"

static struct sift_timeline_holder describe(struct sift_timeline *timeline, const struct sift_holder *holder,
                                            bool with_cpu)
{
	struct sift_timeline_holder shown = { .cpu = with_cpu ? holder->cpu : -1, .ns = holder->ns };

	shown.tid = holder->cause == SIFT_WHY_WAKEUP ? 0 : -1;
	if (!holder->task)
		return shown;
	shown.name = sift_timeline_name(timeline, holder->task);
	shown.tid = holder->task->tid;
	sift_vec_each(track, &timeline->threads)
		if ((*track)->task_id == holder->task->id)
			shown.thread = (*track)->number;
	return shown;
}

static int find_holders(struct sift_timeline *timeline, struct sift_history *history,
                        struct sift_timeline_delay *delay, struct sift_contention *contention)
{
	uint64_t end_ns = delay->slice.end_ns;
	const struct sift_task *task =
		sift_history_task(history, timeline->threads.at[delay->thread - 1]->tid, end_ns - 1);
	size_t index = task ? sift_history_after(history, task, end_ns - 1) : 0;
	struct sift_past_wait wait;

	if (!task || index == sift_history_of(history, task)->waits.len)
		return 0;
	wait = sift_history_wait(history, task, index);
	if (!wait.woken_ns)
		return 0;
	if (sift_contention_find(contention, history, task, &wait) < 0)
		return -1;
	for (size_t i = 0; i < sift_min(contention->holders.len, SIFT_COUNT(delay->holders)); i++)
		delay->holders[delay->holder_count++] =
			describe(timeline, &contention->holders.at[i], contention->migrations);
	return timeline->failed ? sift_no_memory(history->pass->err) : 0;
}

int sift_timeline_find_holders(struct sift_timeline *timeline, struct sift_origin *origin,
                               struct sift_error *err)
{
	struct sift_pass pass = { origin, err, .ignores_trace = true };
	struct sift_contention contention = { 0 };
	int rc;

	if (!timeline->worst.len)
		return 0;
	sift_pass_add(&pass, &sift_history_analysis, NULL);
	rc = sift_pass_run(&pass);
	for (size_t i = 0; !rc && i < timeline->worst.len; i++)
		rc = find_holders(timeline, sift_pass_state(&pass, &sift_history_analysis),
		                  &timeline->worst.at[i], &contention);
	sift_vec_free(&contention.holders);
	sift_pass_free(&pass);
	return rc;
}
