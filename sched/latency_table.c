/* The rows of `sched latency`. */
#include "sched/latency.h"

/* clang-format off */
#define SUM_COLUMNS \
	SIFT_COLUMN("tasks", UINT, "how many tasks the row sums", .title = "Tasks"), \
	SIFT_COLUMN("runtime_ns", UINT, "time on a CPU", SIFT_SHOWN("Runtime", DURATION)), \
	SIFT_COLUMN("switches", UINT, "measured delays", .title = "Delays"), \
	SIFT_COLUMN("unmeasured", UINT, "switch-ins whose delay cannot be known", SIFT_HIDDEN), \
	SIFT_COLUMN("unmeasured_in_gaps", UINT, "those of them that are due to lost records", SIFT_HIDDEN), \
	SIFT_COLUMN("total_delay_ns", UINT, "the sum of the delays", SIFT_SHOWN("Total", DURATION)), \
	SIFT_COLUMN("avg_delay_ns", UINT, "their mean, rounded down", SIFT_SHOWN("Average", DELAY)), \
	SIFT_COLUMN("p50_delay_ns", UINT, "their median, within 1%", SIFT_SHOWN("p50", DELAY)), \
	SIFT_COLUMN("p99_delay_ns", UINT, "their 99th percentile, within 1%", SIFT_SHOWN("p99", DELAY)), \
	SIFT_COLUMN("max_delay_ns", UINT, "the longest", SIFT_SHOWN("Max", DELAY)), \
	SIFT_COLUMN("max_start_ns", UINT, "when the longest began", SIFT_SHOWN("Max began at", TIME)), \
	SIFT_COLUMN("max_end_ns", UINT, "when it ended", SIFT_HIDDEN), \
	SIFT_COLUMN("max_comm", TEXT, "the task that had it", .title = "Its task"), \
	SIFT_COLUMN("max_tid", INT, "that task's thread id", .title = "Its TID"), \
	SIFT_COLUMN("throttled_ns", UINT, "the part of the delays that a CPU quota caused; null if the recording cannot tell", SIFT_SHOWN("Throttled", DURATION)), \
	SIFT_COLUMN("throttles", UINT, "in how many stretches", SIFT_HIDDEN), \
	SIFT_COLUMN("maybe_throttled_ns", UINT, "another part, for which that can be neither shown nor ruled out", SIFT_SHOWN("Perhaps", DURATION))
#define SUM_CELLS(row, sums, delays) \
	sift_uint((row)->tasks), sift_uint((row)->runtime_ns), sift_uint(delays), \
	sift_uint(sift_latency_unmeasured(sums)), sift_uint((sums)->verdicts[SIFT_ACROSS_GAP]), \
	sift_uint((sums)->total_ns), sift_if(delays, sift_uint(sift_latency_average(sums))), \
	sift_if(delays, sift_uint((row)->p50_ns)), sift_if(delays, sift_uint((row)->p99_ns)), \
	sift_if(delays, sift_uint((sums)->max_ns)), \
	sift_if(delays, sift_uint((sums)->max_end_ns - (sums)->max_ns)), sift_time((sums)->max_end_ns), \
	sift_comm_of((row)->worst), sift_tid_of((row)->worst), \
	sift_if((row)->knows_throttling, sift_uint((sums)->throttled_ns)), \
	sift_if((row)->knows_throttling, sift_uint((sums)->throttles)), \
	sift_if((row)->knows_throttling, sift_uint((sums)->maybe_throttled_ns))
/* clang-format on */

const struct sift_table sift_latency_table = {
	"sched_latency",
	"how long each task, or all tasks of one name, waited for a CPU",
	.short_name = "latency",
	SIFT_COLUMNS(SIFT_COLUMN("comm", TEXT, "the task's last name", .title = "Task"),
	             COLUMN_TID(.title = "TID"), COLUMN_PID(.title = "PID"), COLUMN_TASK_ID(SIFT_HIDDEN),
	             SUM_COLUMNS),
};

const struct sift_table sift_cgroup_latency_table = {
	"latency",
	"how long the tasks of each cgroup waited for a CPU",
	SIFT_COLUMNS(
		SIFT_COLUMN("cgroup", TEXT, "the cgroup that they were in at the time", .title = "Cgroup"),
		SUM_COLUMNS),
};

int sift_latency_put(struct sift_sink *sink, const struct sift_latency_row *row, const char *label,
                     struct sift_error *err)
{
	const struct sift_latency_sums *sums = &row->sums;
	struct sift_value name = sift_string(label ? label : row->name);
	uint64_t delays = sums->verdicts[SIFT_MEASURED];
	bool alone = row->tasks == 1 && !label && !row->lacks_ids;

	sink->period_ns = row->key.period_ns;
	sink->tag = row->key.tag;
	sink->time_tag = row->worst_tag;
	if (sink->table == &sift_cgroup_latency_table)
		return SIFT_ROW(sink, err, name, SUM_CELLS(row, sums, delays));
	return SIFT_ROW(sink, err, name, sift_if(alone, sift_id(row->task->tid)), sift_id(row->pid),
	                sift_if(alone, sift_task_id(row->task)), SUM_CELLS(row, sums, delays));
}
