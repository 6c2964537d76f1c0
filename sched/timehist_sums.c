#include "sched/timehist_sums.h"

#include <math.h>

#include "sched/review.h"

static uint64_t or_zero(uint64_t ns)
{
	return sift_is_measured(ns) ? ns : 0;
}

/* Welford's method, which stays accurate where a sum of squares would not. */
static void add_slice(struct sift_task_sums *task, uint64_t ns)
{
	double distance = ns - task->mean_ns;

	task->min_run_ns = task->slices++ ? sift_min(task->min_run_ns, ns) : ns;
	task->max_run_ns = sift_max(task->max_run_ns, ns);
	task->run_ns += ns;
	task->mean_ns += distance / task->slices;
	task->squares += distance * (ns - task->mean_ns);
}

/* A wait is cut to the window, and a delay belongs to the window in which it ended. */
static void add_to_task(struct sift_task_sums *task, const struct sift_timehist_row *row, uint64_t window_ns)
{
	char state = row->before.state;
	uint64_t *waited = state == 'R'   ? &task->preempt_ns
	                   : state == 'D' ? &task->iowait_ns
	                                  : &task->sleep_ns;

	task->task = row->task;
	task->switch_outs++;
	if (row->arrived_ns >= window_ns) {
		*waited += sift_min(or_zero(row->before.wait_ns), row->arrived_ns - window_ns);
		task->delay_ns += or_zero(row->before.delay_ns);
	}
	if (sift_is_measured(row->run_ns))
		add_slice(task, row->run_ns);
}

static bool add_to_cpu(struct sift_timehist_sums *sums, const struct sift_timehist_row *row)
{
	struct sift_cpu_sums *cpu = sift_vec_slot(&sums->cpus, row->cpu);

	if (!cpu)
		return false;
	cpu->switches++;
	if (row->task->tid)
		cpu->busy_ns += or_zero(row->run_ns);
	else
		cpu->idle_ns += or_zero(row->run_ns);
	return true;
}

static bool add_row(struct sift_timehist_sums *sums, const struct sift_timehist_row *row)
{
	struct sift_task_sums *task = sift_vec_slot(&sums->tasks, row->task->index);
	bool is_selected = sift_filter_cgroup(sums->filter, row->task->cgroup);
	uint64_t start_ns;

	if (!task)
		return false;
	task->migrations += is_selected && row->kind == SIFT_ROW_MIGRATION;
	if (row->kind != SIFT_ROW_SWITCH)
		return true;
	start_ns = row->time - or_zero(row->run_ns);
	sums->start_ns = sums->end_ns ? sift_min(sums->start_ns, start_ns) : start_ns;
	sums->end_ns = sift_max(sums->end_ns, row->time);
	sums->broken += row->run_ns == SIFT_BROKEN || row->before.wait_ns == SIFT_BROKEN ||
	                row->before.delay_ns == SIFT_BROKEN;
	if (row->task->tid && is_selected)
		add_to_task(task, row, sums->filter->start_ns);
	return row->cpu < 0 || add_to_cpu(sums, row);
}

static int take_row(void *state, struct sift_pass *pass, const void *row)
{
	return add_row(state, row) ? 0 : sift_no_memory(pass->err);
}

static int compare_tasks(const void *left, const void *right)
{
	const struct sift_task *a = ((const struct sift_task_sums *)left)->task,
			       *b = ((const struct sift_task_sums *)right)->task;

	return a->tid != b->tid ? sift_compare(a->tid, b->tid) : sift_compare(a->index, b->index);
}

static int finish(void *state, struct sift_pass *pass SIFT_UNUSED)
{
	struct sift_timehist_sums *sums = state;
	size_t kept = 0;

	sift_vec_each(task, &sums->tasks)
		if (task->task && sift_filter_identity(sums->filter, task->task))
			sums->tasks.at[kept++] = *task;
	sums->tasks.len = kept;
	sift_vec_sort(&sums->tasks, compare_tasks);
	return 0;
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	const struct sift_timehist *timehist = sift_timehist_listen(pass, take_row, state, false, true);
	struct sift_timehist_sums *sums = state;

	sums->filter = pass->filter;
	sums->has_migrations = timehist->sched->has_migrations;
	sums->has_idle = !timehist->sched->by_records;
	return 0;
}

static void review(const void *state, struct sift_pass *pass)
{
	const struct sift_timehist_sums *sums = state;

	sift_warn_of_delays(pass, sums->tasks.len);
}

static void free_state(void *state)
{
	struct sift_timehist_sums *sums = state;

	sift_vec_free(&sums->tasks);
	sift_vec_free(&sums->cpus);
}

const struct sift_analysis sift_timehist_sums_analysis = {
	.size = sizeof(struct sift_timehist_sums),
	SIFT_NEEDS(&sift_timehist_analysis),
	SIFT_TABLES(&sift_timehist_tasks_table, &sift_timehist_cpus_table),
	.is_restartable = true,
	.start = start,
	.finish = finish,
	.put = sift_timehist_put_sums,
	.review = review,
	.free = free_state,
};

double sift_run_deviation(const struct sift_task_sums *task)
{
	return task->slices > 1 ? sqrt(task->squares / (task->slices - 1)) : 0;
}
