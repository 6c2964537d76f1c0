/* The rows of `sched timehist`: its listing, and its sums by task and by CPU. */
#include "decode/pass/stack_cells.h"
#include "sched/cells.h"
#include "sched/timehist_sums.h"

const struct sift_table sift_timehist_table = {
	"switches",
	"a task leaves a CPU; or, if asked for, is woken or moved",
	SIFT_COLUMNS(
		COLUMN_TIME(SIFT_SHOWN("Time", TIME)), COLUMN_CPU(.title = "CPU"),
		SIFT_COLUMN("kind", TEXT, "switch, wakeup or migration", .title = "Kind"),
		COLUMN_TID(.title = "TID"), COLUMN_PID(SIFT_HIDDEN), COLUMN_TASK_ID(SIFT_HIDDEN),
		SIFT_COLUMN("comm", TEXT, "the task's name at the time", .title = "Task"),
		SIFT_COLUMN("wait_ns", UINT, "time off the CPU before this stay",
	                    SIFT_SHOWN("Wait", DURATION)),
		SIFT_COLUMN("delay_ns", UINT, "time runnable before this stay", SIFT_SHOWN("Delay", DELAY)),
		SIFT_COLUMN("run_ns", UINT, "the length of the stay", SIFT_SHOWN("Run", DURATION)),
		SIFT_COLUMN("state", TEXT, "in which the task left", .title = "State"),
		SIFT_COLUMN("prio", INT, "its priority then", SIFT_HIDDEN),
		SIFT_COLUMN("next_tid", INT, "the task that got the CPU", SIFT_HIDDEN),
		SIFT_COLUMN("next_comm", TEXT, "that task's name", .title = "Next"),
		SIFT_COLUMN("waker_kind", TEXT, "task, irq or softirq", .title = "Waker"),
		SIFT_COLUMN("waker_tid", INT, "the waker, if it is a task", .title = "Waker TID"),
		SIFT_COLUMN("from_cpu", INT, "where a migration began", .title = "From"),
		SIFT_COLUMN("to_cpu", INT, "where a woken or moved task is to run", .title = "To"),
		COLUMN_FRAMES("stack", "its frames, innermost first", SIFT_HIDDEN),
		SIFT_COLUMN("stack_cut_short", BOOL, "whether outer frames are missing", SIFT_HIDDEN), ),
};

const struct sift_table sift_timehist_tasks_table = {
	"sched_tasks",
	"the sums of each task's switches",
	.short_name = "tasks",
	SIFT_COLUMNS(
		SIFT_COLUMN("comm", TEXT, "the task's last name", .title = "Task"),
		COLUMN_TID(.title = "TID"), COLUMN_PID(SIFT_HIDDEN), COLUMN_TASK_ID(SIFT_HIDDEN),
		SIFT_COLUMN("parent_tid", INT, "the thread that made it", SIFT_HIDDEN),
		SIFT_COLUMN("switch_outs", UINT, "how often it left a CPU", .title = "Switches"),
		SIFT_COLUMN("slices", UINT, "how many of those stays were measured", SIFT_HIDDEN),
		SIFT_COLUMN("run_ns", UINT, "their sum", SIFT_SHOWN("Run", DURATION)),
		SIFT_COLUMN("min_run_ns", UINT, "the shortest", SIFT_HIDDEN),
		SIFT_COLUMN("avg_run_ns", UINT, "their mean, rounded down", SIFT_SHOWN("Average", DURATION)),
		SIFT_COLUMN("max_run_ns", UINT, "the longest", SIFT_SHOWN("Max", DURATION)),
		SIFT_COLUMN("stddev_run_ns", UINT, "their sample standard deviation", SIFT_HIDDEN),
		SIFT_COLUMN("sleep_ns", UINT, "waits that began in any other state than D or R",
	                    SIFT_SHOWN("Sleep", DURATION)),
		SIFT_COLUMN("iowait_ns", UINT, "waits that began in state D",
	                    SIFT_SHOWN("I/O wait", DURATION)),
		SIFT_COLUMN("preempt_ns", UINT, "waits that began in state R",
	                    SIFT_SHOWN("Preempted", DURATION)),
		SIFT_COLUMN("total_delay_ns", UINT, "the sum of the delays", SIFT_SHOWN("Delay", DURATION)),
		SIFT_COLUMN("migrations", UINT, "how often it was moved", .title = "Migrations"), ),
};

const struct sift_table sift_timehist_cpus_table = {
	"sched_cpus",
	"the sums of each CPU's switches",
	.short_name = "cpus",
	SIFT_COLUMNS(COLUMN_CPU(.title = "CPU"),
	             SIFT_COLUMN("switch_outs", UINT, "how often a task, or the idle task, left it",
	                         .title = "Switches"),
	             SIFT_COLUMN("run_ns", UINT, "the measured stays of tasks", SIFT_SHOWN("Run", DURATION)),
	             SIFT_COLUMN("idle_ns", UINT, "those of the idle task", SIFT_SHOWN("Idle", DURATION)),
	             SIFT_COLUMN("unknown_ns", UINT, "the rest of the time from the first switch to the last",
	                         SIFT_SHOWN("Unknown", DURATION)), ),
};

static struct sift_value duration(uint64_t ns)
{
	return sift_if(sift_is_measured(ns), sift_uint(ns));
}

static struct sift_value stack_cell(struct sift_tree *tree, const struct sift_stack *stack)
{
	size_t list;

	sift_tree_reset(tree);
	list = sift_tree_begin(tree);
	sift_vec_each(frame, &stack->frames)
		sift_tree_add(tree, NULL, sift_frame_cell(frame, tree));
	return sift_tree_list(tree, list);
}

int sift_timehist_put(struct sift_sink *sink, const struct sift_timehist_row *row,
                      const struct sift_stack *stack, struct sift_tree *tree, struct sift_error *err)
{
	static const char *const kinds[] = { "switch", "wakeup", "migration" };
	bool left = row->kind == SIFT_ROW_SWITCH, woken = row->kind == SIFT_ROW_WAKEUP;
	struct sift_value frames = sift_if(stack, stack_cell(tree, stack));
	const struct sift_task *task = row->task;

	if (tree->failed)
		return sift_no_memory(err);
	return SIFT_ROW(sink, err, sift_uint(row->time), sift_id(row->cpu), sift_string(kinds[row->kind]),
	                sift_id(task->tid), sift_id(task->pid), sift_if(task->tid, sift_task_id(task)),
	                sift_string(task->comm), sift_if(left, duration(row->before.wait_ns)),
	                sift_if(left, duration(row->before.delay_ns)), sift_if(left, duration(row->run_ns)),
	                sift_if(left && task->tid, sift_state_value(&row->state)),
	                sift_if(left, sift_prio(row->prio)), sift_if(left, sift_tid_of(row->next)),
	                sift_if(left, sift_comm_of(row->next)),
	                sift_if(woken, sift_string(sift_waker_kind_name(row->waker_kind))),
	                sift_if(woken && row->waker_kind == SIFT_WAKER_TASK, sift_tid_of(row->current)),
	                sift_if(!left, sift_id(row->from_cpu)), sift_if(!left, sift_id(row->to_cpu)), frames,
	                sift_if(stack, sift_bool(stack->cut_short)));
}

static int put_tasks(struct sift_sink *sink, const struct sift_timehist_sums *sums, struct sift_error *err)
{
	sift_vec_each(of, &sums->tasks)
		if (SIFT_ROW(sink, err, sift_string(of->task->comm), sift_id(of->task->tid),
		             sift_id(of->task->pid), sift_task_id(of->task), sift_id(of->task->parent_tid),
		             sift_uint(of->switch_outs), sift_uint(of->slices), sift_uint(of->run_ns),
		             sift_if(of->slices, sift_uint(of->min_run_ns)),
		             sift_if(of->slices, sift_uint(of->run_ns / of->slices)),
		             sift_if(of->slices, sift_uint(of->max_run_ns)),
		             sift_if(of->slices > 1, sift_uint(sift_run_deviation(of))),
		             sift_uint(of->sleep_ns), sift_uint(of->iowait_ns), sift_uint(of->preempt_ns),
		             sift_uint(of->delay_ns),
		             sift_if(sums->has_migrations, sift_uint(of->migrations))) < 0)
			return -1;
	return 0;
}

static int put_cpus(struct sift_sink *sink, const struct sift_timehist_sums *sums, struct sift_error *err)
{
	uint64_t span_ns = sums->end_ns - sums->start_ns;

	sift_vec_each(cpu, &sums->cpus)
		if (cpu->switches &&
		    SIFT_ROW(sink, err, sift_int(cpu - sums->cpus.at), sift_uint(cpu->switches),
		             sift_uint(cpu->busy_ns), sift_if(sums->has_idle, sift_uint(cpu->idle_ns)),
		             sift_uint(span_ns - sift_min(span_ns, cpu->busy_ns + cpu->idle_ns))) < 0)
			return -1;
	return 0;
}

int sift_timehist_put_sums(void *sums, struct sift_pass *pass, struct sift_sink *sink)
{
	if (sink->table == &sift_timehist_tasks_table)
		return put_tasks(sink, sums, pass->err);
	if (pass->explains && sift_filter_picks_tasks(pass->filter))
		sift_pass_warn(pass, "sched_cpus counts all tasks; only --time and --cpu narrow it");
	return put_cpus(sink, sums, pass->err);
}
