#include "export/inject/memo_cutter.h"

#include "reader/record/memo.h"

static bool note_switch(struct sift_memo_cutter *cutter, const struct sift_task *task)
{
	if (task && !sift_vec_extend(&cutter->switched_later, task->index + (size_t)1))
		return false;
	if (task)
		cutter->switched_later.at[task->index] = true;
	return true;
}

/* The record keeps its place in time, so that the copy stays in order. */
static bool move_mark(struct sift_memo_cutter *cutter, const struct sift_filter *filter,
                      const struct sift_event *event, uint64_t moment_ns)
{
	moment_ns =
		sift_max(filter->end_ns ? sift_min(moment_ns, filter->end_ns) : moment_ns, filter->start_ns);
	moment_ns = event->swap ? __builtin_bswap64(moment_ns) : moment_ns;
	if (!sift_vec_reserve(&cutter->bytes, event->frame.size))
		return false;
	memcpy(cutter->bytes.at, event->frame.at, event->frame.size);
	memcpy(cutter->bytes.at + SIFT_MEMO_MOMENT_AT, &moment_ns, sizeof moment_ns);
	cutter->mark = *event;
	cutter->mark.frame.at = cutter->bytes.at;
	return true;
}

/* A reader takes a thread that was found asleep to have slept since its last switch in the copy. */
static bool slept_on(const struct sift_memo_cutter *cutter, const struct sift_task *task)
{
	return !cutter->lost_later &&
	       (task->index >= cutter->switched_later.len || !cutter->switched_later.at[task->index]);
}

static bool keeps(const struct sift_memo_cutter *cutter, const struct sift_filter *filter,
                  const struct sift_memo *memo, const struct sift_task *task, uint64_t time)
{
	if (sift_memo_is_about_machine(memo))
		return true;
	if (filter->cpus.len)
		return false;
	if (memo->kind == SIFT_MEMO_TOTALS)
		return !sift_filter_has_window(filter);
	if (!task || !sift_filter_task(filter, task))
		return false;
	switch (memo->kind) {
	case SIFT_MEMO_ASLEEP:
		return !(memo->flags & SIFT_MEMO_FOLLOWED) ||
		       (time >= filter->start_ns && slept_on(cutter, task));
	case SIFT_MEMO_WAITING:
		return time >= filter->start_ns;
	case SIFT_MEMO_RESUMED:
		return sift_filter_time(filter, memo->moment_ns);
	default:
		return !sift_filter_has_window(filter);
	}
}

bool sift_memo_cutter_feed(struct sift_memo_cutter *cutter, const struct sift_filter *filter,
                           const struct sift_tasks *tasks, const struct sift_sched_step *step,
                           const struct sift_event **event)
{
	const struct sift_event *given = *event;
	struct sift_memo memo;

	if (!sift_memo_read(&memo, given)) {
		if (!filter->end_ns || given->time < filter->end_ns)
			return true;
		cutter->lost_later |= given->frame.type == SIFT_RECORD_GAP;
		return step->kind != SIFT_SCHED_SWITCH ||
		       (note_switch(cutter, step->out.task) && note_switch(cutter, step->in.task));
	}
	if (sift_memo_is_mark(&memo)) {
		*event = &cutter->mark;
		return move_mark(cutter, filter, given, memo.moment_ns);
	}
	if (!keeps(cutter, filter, &memo, sift_tasks_find(tasks, given->tid), given->time))
		*event = NULL;
	return true;
}

void sift_memo_cutter_free(struct sift_memo_cutter *cutter)
{
	sift_vec_free(&cutter->switched_later);
	sift_vec_free(&cutter->bytes);
}
