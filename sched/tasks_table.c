/* A row for each task that the recording mentions. */
#include "sched/task_delays.h"

/* clang-format off */
static const struct sift_table table = {
	"tasks", "a task",
	.keyed = true,
	.lists_tasks = true,
	SIFT_COLUMNS(
		COLUMN_TASK_ID(), COLUMN_TID(), COLUMN_PID(),
		SIFT_COLUMN("comm", TEXT, "its last name"),
		SIFT_COLUMN("runtime_ns", UINT, "its time on a CPU; null without scheduler events"),
		SIFT_COLUMN("unmeasured", UINT, "its switch-ins whose delay cannot be known; null likewise"),
		SIFT_COLUMN("cgroup", TEXT, "its last cgroup; null unless recorded with --all-cgroups"),
		SIFT_COLUMN("parent_task_id", UINT, "the task that started it; null if unknown"),
		SIFT_COLUMN("forked_ns", UINT, "when it was started; null if that was before the recording"),
		SIFT_COLUMN("exited_ns", UINT, "when it exited; null if it outlived the recording")),
};
/* clang-format on */

/* A sample may be all that mentions its task. */
static int take_sample(void *state SIFT_UNUSED, struct sift_pass *pass, const struct sift_hit *hit)
{
	sift_pass_selects(pass, hit->task);
	return 0;
}

/* The same without making a hit of each, which is a third of a pass over scheduler events. */
static int take_event(void *state SIFT_UNUSED, struct sift_pass *pass, const struct sift_event *event)
{
	const struct sift_task *task;
	struct sift_hit hit;

	if (event->frame.type != SIFT_RECORD_SAMPLE)
		return 0;
	task = sift_tasks_find(&pass->tasks, event->tid);
	if (task && task->seen_on_cpu && task->pid == event->pid && !event->attr->is_off_cpu)
		return 0;
	return sift_pass_read_hit(pass, &hit);
}

static int start(void *state SIFT_UNUSED, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	static const struct sift_analysis of_samples = { .take_sample = take_sample };
	static const struct sift_analysis of_events = { .take_event = take_event };

	sift_pass_add(pass, pass->trace || sift_filter_picks_tasks(pass->filter) ? &of_samples : &of_events,
	              NULL);
	return 0;
}

static int put(void *state SIFT_UNUSED, struct sift_pass *pass, struct sift_sink *sink)
{
	const struct sift_task_delays *delays = sift_pass_state(pass, &sift_task_delays_analysis);
	bool scheduled = sift_sched_sees_switches(delays->sched);

	sift_vec_each(each, &pass->tasks.all) {
		const struct sift_task *task = *each;
		const struct sift_latency_sums *sums = sift_delays_of(delays, task);

		if (task->tid > 0 && (task->selected || sift_filter_task(pass->filter, task)) &&
		    SIFT_ROW(sink, pass->err, sift_task_id(task), sift_int(task->tid), sift_id(task->pid),
		             sift_string(task->comm),
		             sift_if(scheduled || sums->has_reports, sift_uint(sift_latency_runtime(sums))),
		             sift_if(scheduled, sift_uint(sift_latency_unmeasured(sums))),
		             sift_string(task->cgroup), sift_if(task->parent, sift_task_id(task->parent)),
		             sift_time(task->born_ns), sift_time(task->exited_ns)) < 0)
			return -1;
	}
	return 0;
}

const struct sift_analysis sift_tasks_analysis = {
	SIFT_NEEDS(&sift_task_delays_analysis),
	SIFT_TABLES(&table),
	.start = start,
	.put = put,
};
