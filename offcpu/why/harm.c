#include "offcpu/why/harm.h"

/* A sleep is idle if less than this part of it does harm, or if for more the chain has nothing to do either;
 */
#define LEAST_SHARE 3
/* or if no one task at the chain's end has this part in harm. It then just outlasted the stalls of others. */
#define LEAST_TASK_SHARE 8
/* At so many moments of a sleep, it is looked up what its waker was doing. */
#define PROBES 9
#define IDLE_CAUSES (SIFT_WHY_BIT(TIMER) | SIFT_WHY_BIT(NETWORK) | SIFT_WHY_BIT(DEVICE))

/* It waits for its command, and so would seem to suffer all that the command does. */
static bool is_recorder(const struct sift_task *task)
{
	return task->comm && (!strcmp(task->comm, "perf") || !strcmp(task->comm, "perfsift-record"));
}

static bool descends_from(const struct sift_task *task, const struct sift_task *root)
{
	while (task != root && task->parent)
		task = task->parent;
	return task == root;
}

int sift_harm_meter_start(struct sift_harm_meter *meter)
{
	const struct sift_pass *pass = meter->explainer->history->pass;
	bool picks_tasks = sift_filter_picks_tasks(pass->filter);

	/* By default a delay does harm whatever its cause. */
	meter->accountant = (struct sift_accountant){ meter->explainer->history, .is_coarse = true,
		                                      .lumps_delays = !meter->causes };
	if (!sift_vec_extend(&meter->is_selected, pass->tasks.all.len))
		return sift_no_memory(pass->err);
	sift_vec_each(task, &pass->tasks.all)
		meter->is_selected.at[(*task)->index] =
			(!meter->root || descends_from(*task, meter->root)) &&
			(picks_tasks ? sift_filter_identity(pass->filter, *task) : !is_recorder(*task));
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
	if (sift_account(&meter->accountant, window) < 0)
		return -1;
	sift_vec_each(row, &meter->accountant.tally.rows)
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
	if (sift_account(&meter->explainer->fine, sleep) < 0)
		return -1;
	sift_vec_sort(&meter->explainer->fine.tally.rows, compare_by_task);
	sift_vec_each(row, &meter->explainer->fine.tally.rows) {
		task_ns = (row->blame.task == task ? task_ns : 0) +
		          (sift_harm_counts(meter, &row->blame) ? row->ns : 0);
		task = row->blame.task;
		if (task_ns >= length_ns / LEAST_TASK_SHARE)
			return 0;
	}
	return 1;
}

/* Whether @task started @other, or woke it just before @time. */
static bool has_asked(struct sift_history *history, const struct sift_task *task,
                      const struct sift_task *other, uint64_t time)
{
	size_t next = sift_history_after(history, other, time);

	for (size_t i = next ? next - 1 : 0; i <= next && i < sift_history_of(history, other)->waits.len;
	     i++) {
		struct sift_past_wait wait = sift_history_wait(history, other, i);

		if (wait.woken_ns <= time && sift_linked_to(history, &wait) == task)
			return true;
	}
	return other->parent == task;
}

static bool awaits_child(struct sift_history *history, const struct sift_task *task, uint64_t time)
{
	size_t i = sift_history_after(history, task, time);
	struct sift_past_wait wait;

	if (i == sift_history_of(history, task)->waits.len)
		return false;
	wait = sift_history_wait(history, task, i);
	return wait.start_ns <= time && sift_sleep_of(history, &wait)->verdict.link == SIFT_LINK_CHILD;
}

/* Preemptions, and waits within the kernel, are part of any exit. */
static bool sleeps_after(struct sift_history *history, const struct sift_task *task, uint64_t time)
{
	for (size_t i = sift_history_after(history, task, time);
	     i < sift_history_of(history, task)->waits.len; i++) {
		struct sift_past_wait wait = sift_history_wait(history, task, i);

		if (sift_sleep_of(history, &wait)->state == 'S')
			return true;
	}
	return false;
}

/*
 * A program ends its idle threads once the busy ones are done. So a sleep was for nothing if a signal ended
 * the task with it; or if its waker, unasked, spent the time waiting for children or joining threads.
 */
static bool is_dismissed(struct sift_history *history, const struct sift_task *task,
                         const struct sift_past_wait *wait)
{
	const struct sift_verdict_of_sleep *verdict = &sift_sleep_of(history, wait)->verdict;
	const struct sift_task *waker = sift_linked_to(history, wait);
	uint64_t step_ns = (wait->end_ns - wait->start_ns) / (PROBES + 1);
	unsigned joins = 0;

	if (!waker || verdict->link == SIFT_LINK_CHILD || sift_link_is_lock(verdict->link))
		return false;
	if (verdict->link == SIFT_LINK_SIGNAL && sift_history_of(history, task)->ended_ns &&
	    !sleeps_after(history, task, wait->end_ns))
		return true;
	for (unsigned i = 1; i <= PROBES; i++)
		joins += awaits_child(history, waker, wait->start_ns + i * step_ns);
	return joins >= PROBES / LEAST_SHARE && !has_asked(history, task, waker, wait->start_ns);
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
	if (*ns + of_sleep.harm_ns < meter->least_ns)
		return 0;
	if ((was_idle = is_on_lock ? 0 : is_idle(meter, asleep, of_sleep)) < 0)
		return -1;
	if (!was_idle && !is_dismissed(meter->explainer->history, window->task, wait))
		*ns += of_sleep.harm_ns;
	else
		*window = delay;
	return 0;
}

void sift_harm_meter_free(struct sift_harm_meter *meter)
{
	sift_vec_free(&meter->is_selected);
	sift_accountant_free(&meter->accountant);
}
