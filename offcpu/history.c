#include "offcpu/history.h"

#include "decode/spans/interrupts.h"
#include "sched/stays.h"

size_t sift_stretches_after(const sift_stretches *stretches, uint64_t time)
{
	size_t low = 0, high = stretches->len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (stretches->at[middle].end_ns > time)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static bool want(struct sift_history *history, const struct sift_wait_target *target)
{
	struct sift_stretch waits = { .start_ns = target->is_whole ? target->start_ns : target->end_ns,
		                      .end_ns = target->end_ns + 1 };

	return sift_vec_push(target->is_whole ? &history->for_tasks.all : &history->delay_ends, waits) &&
	       sift_vec_push(&history->for_cpus.all, (struct sift_stretch){ .start_ns = target->runnable_ns,
	                                                                    .end_ns = target->end_ns + 1 });
}

/* Adds @more to the end of a list, or joins it to the last. */
static bool extend(sift_stretches *stretches, struct sift_stretch more)
{
	struct sift_stretch *last;

	if (!stretches->len || stretches->at[stretches->len - 1].end_ns < more.start_ns)
		return sift_vec_push(stretches, more);
	last = &stretches->at[stretches->len - 1];
	last->end_ns = sift_max(last->end_ns, more.end_ns);
	return true;
}

static int compare_starts(const void *a, const void *b)
{
	return sift_compare(((const struct sift_stretch *)a)->start_ns,
	                    ((const struct sift_stretch *)b)->start_ns);
}

static void merge(sift_stretches *stretches)
{
	size_t count = stretches->len;

	sift_vec_sort(stretches, compare_starts);
	stretches->len = 0;
	for (size_t i = 0; i < count; i++)
		extend(stretches, stretches->at[i]);
}

/* @end_ns is the present, and only grows. */
static inline bool is_wanted(struct sift_windows *windows, uint64_t start_ns, uint64_t end_ns)
{
	const sift_stretches *wanted = &windows->all;

	while (windows->begun < wanted->len && wanted->at[windows->begun].start_ns <= end_ns)
		windows->begun++;
	return windows->begun && wanted->at[windows->begun - 1].end_ns > start_ns;
}

static inline struct sift_task_history *task_history(struct sift_history *history,
                                                     const struct sift_task *task)
{
	return sift_vec_extend(&history->tasks, task->index + (size_t)1) ? &history->tasks.at[task->index]
	                                                                 : NULL;
}

static int take_wait(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_wait *wait = item;
	struct sift_history *history = state;
	struct sift_task_history *known = task_history(history, wait->task);
	size_t next = sift_stretches_after(&history->delay_ends, wait->end_ns);
	bool ends_delay =
		next < history->delay_ends.len && history->delay_ends.at[next].start_ns <= wait->end_ns;

	if (wait->kind == SIFT_WAIT_ACCUMULATED)
		return 0;
	if (!known || ((ends_delay || is_wanted(&history->for_tasks, wait->start_ns, wait->end_ns)) &&
	               !sift_vec_push(&known->waits, *wait)))
		return sift_no_memory(pass->err);
	known->has_switched = true;
	return 0;
}

static int take_stay(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_stay *stay = item;
	struct sift_history *history = state;
	struct sift_stretch stretch = { stay->start_ns, stay->end_ns, stay->task, stay->prio };
	sift_stretches *holders;

	if (stay->cpu < 0 ||
	    (!stay->open_at_start && !is_wanted(&history->for_cpus, stay->start_ns, stay->end_ns)))
		return 0;
	if (!sift_vec_extend(&history->cpus, stay->cpu + (size_t)1))
		return sift_no_memory(pass->err);
	holders = &history->cpus.at[stay->cpu].holders;
	if (!sift_vec_push(holders, stretch))
		return sift_no_memory(pass->err);
	/* It comes last, but was first. */
	if (stay->open_at_start) {
		memmove(holders->at + 1, holders->at, (holders->len - 1) * sizeof stretch);
		holders->at[0] = stretch;
	}
	return 0;
}

/* One that is nested ends first, and the other then takes its place. */
static int take_interrupt(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_span *span = item;
	struct sift_history *history = state;
	sift_stretches *interrupts;

	if (span->doubt || sift_span_is_work(span) ||
	    !is_wanted(&history->for_cpus, span->start_ns, span->end_ns))
		return 0;
	if (!sift_vec_extend(&history->cpus, span->cpu + (size_t)1))
		return sift_no_memory(pass->err);
	interrupts = &history->cpus.at[span->cpu].interrupts;
	while (interrupts->len && interrupts->at[interrupts->len - 1].start_ns >= span->start_ns)
		interrupts->len--;
	return extend(interrupts, (struct sift_stretch){ .start_ns = span->start_ns, .end_ns = span->end_ns })
	               ? 0
	               : sift_no_memory(pass->err);
}

static bool take_migration(struct sift_history *history, uint64_t time, const struct sift_sched_step *step)
{
	struct sift_task_history *known;

	return !is_wanted(&history->for_cpus, time, time) ||
	       ((known = task_history(history, step->task)) &&
	        sift_vec_push(&known->migrations, (struct sift_migration){ time, step->cpu }));
}

static bool follow_cpu(struct sift_history *history, const struct sift_event *event)
{
	const struct sift_sched_step *step = &history->waits->sched->step;

	if (event->frame.type == SIFT_RECORD_GAP)
		return extend(&history->gaps,
		              (struct sift_stretch){ .start_ns = event->time, .end_ns = event->gap.end_ns });
	return step->kind != SIFT_SCHED_MIGRATE || take_migration(history, event->time, step);
}

static int take_event(void *state, struct sift_pass *pass, const struct sift_event *event)
{
	return follow_cpu(state, event) ? 0 : sift_no_memory(pass->err);
}

static int start(void *state, struct sift_pass *pass, const void *options)
{
	const sift_wait_targets *targets = options;
	struct sift_history *history = state;

	sift_vec_each(target, targets)
		if (!want(history, target))
			return sift_no_memory(pass->err);
	merge(&history->for_tasks.all);
	merge(&history->for_cpus.all);
	merge(&history->delay_ends);
	if (sift_spans_listen(pass, &sift_interrupt_family,
	                      (struct sift_listener){ take_interrupt, history }) < 0)
		return -1;
	history->has_interrupts = sift_pass_state(pass, &sift_interrupts_analysis);
	history->waits =
		sift_waits_listen(pass, (struct sift_listener){ take_wait, history },
	                          pass->wants_symbols ? SIFT_WAITS_JUDGED | SIFT_WAITS_WITH_STACKS : 0);
	return history->waits ? sift_stays_listen(pass, (struct sift_listener){ take_stay, history }) : -1;
}

const struct sift_task_history *sift_history_of(const struct sift_history *history,
                                                const struct sift_task *task)
{
	static const struct sift_task_history nothing;

	return task->index < history->tasks.len ? &history->tasks.at[task->index] : &nothing;
}

size_t sift_waits_after(const struct sift_task_history *known, uint64_t time)
{
	size_t low = 0, high = known->waits.len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (known->waits.at[middle].end_ns > time)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

const struct sift_wait *sift_history_find(const struct sift_history *history, int32_t tid, uint64_t end_ns)
{
	sift_vec_each(known, &history->tasks) {
		size_t i = known->waits.len && known->waits.at->task->tid == tid
		                   ? sift_waits_after(known, end_ns - 1)
		                   : known->waits.len;

		if (i < known->waits.len && known->waits.at[i].end_ns == end_ns)
			return &known->waits.at[i];
	}
	return NULL;
}

static void free_state(void *state)
{
	struct sift_history *history = state;

	sift_vec_each(task, &history->tasks) {
		sift_vec_free(&task->waits);
		sift_vec_free(&task->migrations);
	}
	sift_vec_each(cpu, &history->cpus) {
		sift_vec_free(&cpu->holders);
		sift_vec_free(&cpu->interrupts);
	}
	sift_vec_free(&history->tasks);
	sift_vec_free(&history->cpus);
	sift_vec_free(&history->for_tasks.all);
	sift_vec_free(&history->for_cpus.all);
	sift_vec_free(&history->delay_ends);
	sift_vec_free(&history->gaps);
}

const struct sift_analysis sift_history_analysis = {
	.size = sizeof(struct sift_history),
	SIFT_NEEDS(&sift_waits_analysis, &sift_stays_analysis),
	SIFT_USES(&sift_interrupts_analysis),
	.is_restartable = true,
	.start = start,
	.take_event = take_event,
	.free = free_state,
};
