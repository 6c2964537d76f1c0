#include "offcpu/why/harm.h"

/* A sleep is idle if less than this part of it does harm, or if for more the chain has nothing to do either;
 */
#define LEAST_SHARE 3
/* or if no one task at the chain's end has this part in harm. It then just outlasted the stalls of others. */
#define LEAST_TASK_SHARE 8
#define IDLE_CAUSES (SIFT_WHY_BIT(TIMER) | SIFT_WHY_BIT(NETWORK) | SIFT_WHY_BIT(DEVICE))

/* It waits for its command, and so would seem to suffer all that the command does. */
static bool is_recorder(const struct sift_task *task)
{
	return task->comm && (!strcmp(task->comm, "perf") || !strcmp(task->comm, "perfsift-record"));
}

int sift_harm_meter_start(struct sift_harm_meter *meter)
{
	const struct sift_pass *pass = meter->explainer->history->pass;
	bool picks_tasks = sift_filter_picks_tasks(pass->filter);

	if (!sift_vec_extend(&meter->is_selected, pass->tasks.all.len))
		return sift_no_memory(pass->err);
	sift_vec_each(each, &pass->tasks.all) {
		const struct sift_task *task = *each, *ancestor = task;

		while (meter->root && ancestor && ancestor != meter->root)
			ancestor = ancestor->parent;
		meter->is_selected.at[task->index] =
			ancestor &&
			(picks_tasks ? sift_filter_identity(pass->filter, task) : !is_recorder(task));
	}
	return 0;
}

bool sift_harm_selects(const struct sift_harm_meter *meter, struct sift_stretch *window, int32_t cpu)
{
	const struct sift_history *history = meter->explainer->history;
	const struct sift_filter *filter = history->pass->filter;

	return meter->is_selected.at[window->task->index] && window->start_ns < window->end_ns &&
	       sift_id_set_has(&filter->cpus, cpu) &&
	       sift_filter_clip(filter, &window->start_ns, &window->end_ns) &&
	       (!filter->cgroups.len ||
	        sift_filter_cgroup(filter, sift_history_cgroup(history, window->task, window->start_ns)));
}

bool sift_harm_counts(const struct sift_harm_meter *meter, const struct sift_blame *blame)
{
	if (meter->causes)
		return meter->causes >> blame->cause & 1;
	return SIFT_HARMFUL_CAUSES >> blame->cause & 1 || sift_lack_is_in_delay(blame->evidence);
}

struct shares {
	uint64_t harm_ns, idle_ns;
	uint64_t stretches; /* of harm */
};

static int measure(struct sift_harm_meter *meter, struct sift_stretch window, struct shares *shares)
{
	if (window.start_ns >= window.end_ns)
		return 0;
	if (sift_account(&meter->explainer->coarse, window, &meter->tally) < 0)
		return -1;
	sift_vec_each(row, &meter->tally.rows)
		if (sift_harm_counts(meter, &row->blame)) {
			shares->harm_ns += row->ns;
			shares->stretches += row->count;
		} else if (IDLE_CAUSES >> row->blame.cause & 1) {
			shares->idle_ns += row->ns;
		}
	return 0;
}

static int compare_by_task(const void *left, const void *right)
{
	const struct sift_tally_row *a = left, *b = right;

	return sift_compare(a->blame.task->index, b->blame.task->index);
}

/* Returns 1 if so, 0 or -1. */
static int is_idle(struct sift_harm_meter *meter, struct sift_stretch sleep, struct shares shares)
{
	uint64_t length_ns = sleep.end_ns - sleep.start_ns, task_ns = 0;
	const struct sift_task *task = NULL;

	if (!shares.harm_ns || shares.harm_ns < length_ns / LEAST_SHARE ||
	    shares.idle_ns > length_ns / LEAST_SHARE)
		return 1;
	if (meter->causes || shares.stretches <= LEAST_TASK_SHARE / LEAST_SHARE)
		return 0;
	if (sift_account(&meter->explainer->fine, sleep, &meter->tally) < 0)
		return -1;
	sift_vec_sort(&meter->tally.rows, compare_by_task);
	sift_vec_each(row, &meter->tally.rows) {
		task_ns = (row->blame.task == task ? task_ns : 0) +
		          (sift_harm_counts(meter, &row->blame) ? row->ns : 0);
		task = row->blame.task;
		if (task_ns >= length_ns / LEAST_TASK_SHARE)
			return 0;
	}
	return 1;
}

/* Nothing says what a task that slept since before the trace was waiting for, unless an interrupt does. */
static bool may_hurt(const struct sift_sleep *sleep)
{
	if (sleep->kind == SIFT_WAIT_OPEN_AT_START && !sleep->verdict.cause)
		return sift_link_is_lock(sleep->verdict.link);
	return !sleep->is_idle && sleep->kind != SIFT_WAIT_FIRST;
}

int sift_harm_measure(struct sift_harm_meter *meter, const struct sift_past_wait *wait,
                      struct sift_stretch *window, uint64_t *ns)
{
	const struct sift_sleep *sleep = sift_sleep_of(meter->explainer->history, wait);
	struct sift_stretch asleep = *window, delay = *window;
	bool is_on_lock = !sleep->verdict.cause && sift_link_is_lock(sleep->verdict.link);
	struct shares of_sleep = { 0 }, of_delay = { 0 };
	int was_idle;

	/* A deadlock has no waker to name, and yet comes first. */
	if (sleep->concern == SIFT_CONCERN_STUCK && !meter->causes && !wait->woken_ns) {
		*ns = window->end_ns - window->start_ns;
		return 0;
	}
	if (wait->woken_ns)
		asleep.end_ns = sift_min(sift_max(wait->woken_ns, window->start_ns), window->end_ns);
	delay.start_ns = asleep.end_ns;
	if ((may_hurt(sleep) && measure(meter, asleep, &of_sleep) < 0) ||
	    measure(meter, delay, &of_delay) < 0)
		return -1;
	*ns = of_delay.harm_ns;
	if ((was_idle = is_on_lock ? 0 : is_idle(meter, asleep, of_sleep)) < 0)
		return -1;
	if (!was_idle)
		*ns += of_sleep.harm_ns;
	else
		*window = delay;
	return 0;
}

void sift_harm_meter_free(struct sift_harm_meter *meter)
{
	sift_vec_free(&meter->is_selected);
	sift_tally_free(&meter->tally);
}
