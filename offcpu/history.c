#include "offcpu/history.h"

enum role {
	NO_ROLE,
	BEGINS_INTERRUPT,
	ENDS_INTERRUPT
};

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

bool sift_history_want(struct sift_history *history, uint64_t start_ns, uint64_t runnable_ns, uint64_t end_ns)
{
	return sift_vec_push(&history->for_tasks.all,
	                     (struct sift_stretch){ .start_ns = start_ns, .end_ns = end_ns + 1 }) &&
	       sift_vec_push(&history->for_cpus.all,
	                     (struct sift_stretch){ .start_ns = runnable_ns, .end_ns = end_ns + 1 });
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

static enum role role_of(const struct sift_tracepoint *tp)
{
	const char *suffix = tp ? strrchr(tp->name, '_') : NULL;

	if (!suffix || (strcmp(tp->system, "irq") != 0 && strcmp(tp->system, "irq_vectors") != 0 &&
	                strcmp(tp->system, "ipi") != 0))
		return NO_ROLE;
	return !strcmp(suffix, "_entry")  ? BEGINS_INTERRUPT
	       : !strcmp(suffix, "_exit") ? ENDS_INTERRUPT
	                                  : NO_ROLE;
}

static void merge(sift_stretches *stretches)
{
	size_t count = stretches->len;

	sift_vec_sort(stretches, compare_starts);
	stretches->len = 0;
	for (size_t i = 0; i < count; i++)
		extend(stretches, stretches->at[i]);
}

bool sift_history_begin(struct sift_history *history)
{
	merge(&history->for_tasks.all);
	merge(&history->for_cpus.all);
	sift_vec_each(attr, &history->waits->sched->header->attrs) {
		enum role role = role_of((*attr)->tracepoint);

		history->has_interrupts |= role == ENDS_INTERRUPT;
		if (!sift_vec_push(&history->roles, role))
			return false;
	}
	return true;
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

static inline bool take_waits(struct sift_history *history)
{
	for (size_t i = 0; i < history->waits->ended_count; i++) {
		const struct sift_wait *wait = &history->waits->ended[i];
		struct sift_task_history *known = task_history(history, wait->task);

		if (wait->kind == SIFT_WAIT_ACCUMULATED)
			continue;
		if (!known || (is_wanted(&history->for_tasks, wait->start_ns, wait->end_ns) &&
		               !sift_vec_push(&known->waits, *wait)))
			return false;
		known->has_switched = true;
	}
	return true;
}

static inline bool end_holder(struct sift_history *history, struct sift_cpu_history *cpu,
                              struct sift_stretch holder)
{
	return !holder.start_ns || !is_wanted(&history->for_cpus, holder.start_ns, holder.end_ns) ||
	       sift_vec_push(&cpu->holders, holder);
}

static inline bool take_switch(struct sift_history *history, struct sift_cpu_history *cpu,
                               const struct sift_event *event, const struct sift_sched_step *step)
{
	const struct sift_sched *sched = history->waits->sched;
	struct sift_stretch left = { cpu->has_switched ? step->out.arrived_ns
		                                       : sift_sched_first_held_since(sched, event->cpu),
		                     event->time, step->out.task, step->out.prio };

	cpu->has_switched = true;
	cpu->interrupt_depth = 0;
	cpu->holder =
		(struct sift_stretch){ sched->by_records ? 0 : event->time, 0, step->in.task, step->in.prio };
	return end_holder(history, cpu, left);
}

/* Interrupts nest, and only the outermost is timed. */
static bool take_interrupt(struct sift_history *history, struct sift_cpu_history *cpu, uint64_t time,
                           enum role role)
{
	if (role == BEGINS_INTERRUPT) {
		cpu->interrupted_ns = cpu->interrupt_depth++ ? cpu->interrupted_ns : time;
		return true;
	}
	if (!cpu->interrupt_depth || --cpu->interrupt_depth || time < cpu->interrupted_ns ||
	    !is_wanted(&history->for_cpus, cpu->interrupted_ns, time))
		return true;
	return extend(&cpu->interrupts,
	              (struct sift_stretch){ .start_ns = cpu->interrupted_ns, .end_ns = time });
}

static bool take_migration(struct sift_history *history, uint64_t time, const struct sift_sched_step *step)
{
	struct sift_task_history *known;

	return !is_wanted(&history->for_cpus, time, time) ||
	       ((known = task_history(history, step->task)) &&
	        sift_vec_push(&known->migrations, (struct sift_migration){ time, step->cpu }));
}

static SIFT_APART bool take_gap(struct sift_history *history, const struct sift_event *event)
{
	sift_vec_each(cpu, &history->cpus)
		cpu->interrupt_depth = 0;
	return extend(&history->gaps,
	              (struct sift_stretch){ .start_ns = event->time, .end_ns = event->gap.end_ns });
}

/* A CPU that never switches shows who holds it only by its samples. */
static SIFT_APART bool note_holder(struct sift_history *history, struct sift_cpu_history *cpu,
                                   const struct sift_event *event)
{
	struct sift_tasks *tasks = history->waits->sched->tasks;

	if (event->tid < 0 || tasks->namespaced)
		return true;
	cpu->holder =
		(struct sift_stretch){ sift_sched_whole_since(history->waits->sched), 0,
		                       event->tid ? sift_tasks_get(tasks, event->pid, event->tid) : NULL,
		                       SIFT_NO_PRIO };
	return !event->tid || cpu->holder.task;
}

bool sift_history_feed(struct sift_history *history, const struct sift_event *event,
                       const struct sift_sched_step *step)
{
	struct sift_cpu_history *cpu;

	if (!event)
		return take_waits(history);
	if (event->frame.type == SIFT_RECORD_GAP)
		return take_gap(history, event);
	if (!take_waits(history))
		return false;
	if (event->cpu < 0 || (step->kind != SIFT_SCHED_SWITCH && event->frame.type != SIFT_RECORD_SAMPLE))
		return true;
	if (!sift_vec_extend(&history->cpus, event->cpu + (size_t)1))
		return false;
	cpu = &history->cpus.at[event->cpu];
	if (step->kind == SIFT_SCHED_SWITCH)
		return take_switch(history, cpu, event, step);
	if (!cpu->has_switched && !note_holder(history, cpu, event))
		return false;
	if (step->kind == SIFT_SCHED_MIGRATE)
		return take_migration(history, event->time, step);
	if (event->attr->index < history->roles.len && history->roles.at[event->attr->index])
		return take_interrupt(history, cpu, event->time, history->roles.at[event->attr->index]);
	return true;
}

bool sift_history_finish(struct sift_history *history)
{
	const struct sift_sched *sched = history->waits->sched;

	sift_vec_each(cpu, &history->cpus) {
		cpu->holder.end_ns = sift_health_last_ns(sched->header->health);
		if (cpu->holder.start_ns >= sift_sched_missing_until(sched) &&
		    sift_sched_holder_stayed(sched, cpu - history->cpus.at) &&
		    !end_holder(history, cpu, cpu->holder))
			return false;
	}
	return true;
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

void sift_history_free(struct sift_history *history)
{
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
	sift_vec_free(&history->gaps);
	sift_vec_free(&history->roles);
}
