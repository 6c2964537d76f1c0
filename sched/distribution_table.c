/* The rows of `sched hist`. */
#include "sched/distribution.h"

#define GROUP_COLUMNS                                                                                   \
	SIFT_COLUMN("comm", TEXT, "the task's last name", .title = "Task"), COLUMN_TID(.title = "TID"), \
		COLUMN_PID(SIFT_HIDDEN), COLUMN_TASK_ID(SIFT_HIDDEN), COLUMN_CPU(.title = "CPU")
#define GROUP_CELLS(task, cpu)                                                      \
	sift_comm_of(task), sift_tid_of(task), sift_if(task, sift_id((task)->pid)), \
		sift_if(task, sift_task_id(task)), sift_id(cpu)

const struct sift_table sift_hist_table = {
	"sched_hist",
	"how many delays were of about the same length",
	.short_name = "buckets",
	SIFT_COLUMNS(
		GROUP_COLUMNS,
		SIFT_COLUMN("from_ns", UINT, "the least that the bucket holds", SIFT_SHOWN("From", DELAY)),
		SIFT_COLUMN("to_ns", UINT, "the most", SIFT_SHOWN("To", DELAY)),
		SIFT_COLUMN("switches", UINT, "measured delays", .title = "Delays"), ),
};

const struct sift_table sift_hist_groups_table = {
	"sched_hist_groups",
	"what each chart counts, and what it cannot",
	.short_name = "groups",
	SIFT_COLUMNS(
		GROUP_COLUMNS, SIFT_COLUMN("switches", UINT, "measured delays", .title = "Delays"),
		SIFT_COLUMN("unmeasured", UINT, "switch-ins whose delay cannot be known",
	                    .title = "Unmeasured"),
		SIFT_COLUMN("unmeasured_in_gaps", UINT, "those of them that are due to lost records",
	                    .title = "In gaps"),
		SIFT_COLUMN("total_delay_ns", UINT, "the sum of the delays", SIFT_SHOWN("Total", DURATION)),
		SIFT_COLUMN("max_delay_ns", UINT, "the longest", SIFT_SHOWN("Max", DELAY)), ),
};

int sift_hist_put(struct sift_sink *sink, const struct sift_delay_counts *counts, struct sift_error *err)
{
	const uint64_t *verdicts = counts->verdicts;
	unsigned bucket, end;

	if (sink->table == &sift_hist_groups_table)
		return SIFT_ROW(sink, err, GROUP_CELLS(counts->task, counts->cpu),
		                sift_uint(verdicts[SIFT_MEASURED]),
		                sift_uint(verdicts[SIFT_NO_START] + verdicts[SIFT_ACROSS_GAP]),
		                sift_uint(verdicts[SIFT_ACROSS_GAP]), sift_uint(counts->total_ns),
		                sift_if(verdicts[SIFT_MEASURED], sift_uint(counts->max_ns)));
	for (sift_buckets_used(counts, &bucket, &end); bucket < end; bucket++)
		if (SIFT_ROW(sink, err, GROUP_CELLS(counts->task, counts->cpu),
		             sift_uint(sift_bucket_least(bucket)), sift_uint(sift_bucket_most(bucket)),
		             sift_uint(counts->buckets[bucket])) < 0)
			return -1;
	return 0;
}
