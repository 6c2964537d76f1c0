/* The rows of `sched hist`. */
#include "sched/distribution.h"

#define GROUP_COLUMNS                                                                                   \
	SIFT_COLUMN("comm", TEXT, "the task's last name", .title = "Task"), COLUMN_TID(.title = "TID"), \
		COLUMN_PID(SIFT_HIDDEN), COLUMN_TASK_ID(SIFT_HIDDEN), COLUMN_CPU(.title = "CPU")
#define CGROUP \
	SIFT_COLUMN("cgroup", TEXT, "with --by cgroup, the cgroup that the tasks were in", .title = "Cgroup")
#define GROUP_CELLS                                                                               \
	split == SIFT_SPLIT_COMM && key->name ? sift_string(key->name) : sift_comm_of(key->task), \
		sift_tid_of(task), sift_if(key->task, sift_id(key->task->pid)),                   \
		sift_if(task, sift_task_id(task)), sift_id(key->cpu)

const struct sift_table sift_hist_table = {
	"sched_hist",
	"how many delays were of about the same length",
	.short_name = "buckets",
	SIFT_COLUMNS(
		GROUP_COLUMNS,
		SIFT_COLUMN("from_ns", UINT, "the least that the bucket holds", SIFT_SHOWN("From", DELAY)),
		SIFT_COLUMN("to_ns", UINT, "the most", SIFT_SHOWN("To", DELAY)),
		SIFT_COLUMN("switches", UINT, "measured delays", .title = "Delays"), CGROUP),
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
		SIFT_COLUMN("max_delay_ns", UINT, "the longest", SIFT_SHOWN("Max", DELAY)), CGROUP),
};

int sift_hist_put(struct sift_sink *sink, const struct sift_delay_counts *counts, enum sift_split split,
                  struct sift_error *err)
{
	const struct sift_delay_key *key = &counts->key;
	const struct sift_task *task = split == SIFT_SPLIT_PROCESS && key->task->leader ? NULL : key->task;
	struct sift_value cgroup = sift_if(split == SIFT_SPLIT_CGROUP, sift_string(key->name));
	const uint64_t *verdicts = counts->verdicts;
	unsigned bucket, end;

	sink->period_ns = key->period_ns;
	sink->tag = key->tag;
	if (sink->table == &sift_hist_groups_table)
		return SIFT_ROW(sink, err, GROUP_CELLS, sift_uint(verdicts[SIFT_MEASURED]),
		                sift_uint(verdicts[SIFT_NO_START] + verdicts[SIFT_ACROSS_GAP]),
		                sift_uint(verdicts[SIFT_ACROSS_GAP]), sift_uint(counts->total_ns),
		                sift_if(verdicts[SIFT_MEASURED], sift_uint(counts->max_ns)), cgroup);
	for (sift_buckets_used(counts->buckets, &bucket, &end); bucket < end; bucket++)
		if (SIFT_ROW(sink, err, GROUP_CELLS, sift_uint(sift_bucket_least(bucket)),
		             sift_uint(sift_bucket_most(bucket)), sift_uint(counts->buckets[bucket]),
		             cgroup) < 0)
			return -1;
	return 0;
}
