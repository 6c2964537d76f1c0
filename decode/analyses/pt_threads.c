#include "decode/analyses/pt.h"
#include "reader/base/keyed.h"

struct counts {
	struct key {
		const struct sift_task *task;
		int64_t cpu;
	} key;
	uint64_t instructions, branches;
	uint64_t errors, overflows; /* the first includes the second */
	uint64_t start_ns, end_ns;  /* 0 if the trace has no time */
};

const struct sift_table sift_pt_threads_table = {
	"pt_threads",
	"what one thread ran on one CPU",
	.short_name = "threads",
	SIFT_COLUMNS(
		SIFT_COLUMN("comm", TEXT, "the task's last name", .title = "Task"),
		COLUMN_PID(.title = "PID"), COLUMN_TID(.title = "TID"), COLUMN_CPU(.title = "CPU"),
		SIFT_COLUMN("instructions", UINT, "that it ran", .title = "Instructions"),
		SIFT_COLUMN("branches", UINT, "that it took, with the starts and ends of tracing",
	                    .title = "Branches"),
		SIFT_COLUMN("errors", UINT, "times that its trace broke off", .title = "Errors"),
		SIFT_COLUMN("overflows", UINT, "those of them that were overflows", .title = "Overflows"),
		SIFT_COLUMN("start_ns", UINT, "when its trace starts", SIFT_SHOWN("From", TIME)),
		SIFT_COLUMN("end_ns", UINT, "when it ends", SIFT_SHOWN("To", TIME)), ),
};

static int take_item(void *state, struct sift_pass *pass, const struct sift_pt_item *item,
                     bool resumes SIFT_UNUSED)
{
	struct key key = { item->task, item->cpu };
	struct counts *counts;

	if (item->kind > SIFT_PT_GAP || (item->kind == SIFT_PT_GAP && !item->instructions) ||
	    !sift_filter_moment(pass->filter, item->time, item->cpu) ||
	    !sift_filter_task(pass->filter, item->task))
		return 0;
	counts = sift_keyed_get(state, &key, sizeof key, sizeof *counts);
	if (!counts)
		return sift_no_memory(pass->err);
	counts->instructions += item->instructions;
	if (item->kind == SIFT_PT_BRANCHES)
		counts->branches += item->count;
	if (item->kind == SIFT_PT_ERROR) {
		counts->errors++;
		counts->overflows += item->detail == SIFT_PT_OVERFLOW;
	}
	if (!counts->start_ns)
		counts->start_ns = item->time;
	counts->end_ns = sift_max(counts->end_ns, item->time);
	return 0;
}

static int compare_stats(const void *left, const void *right)
{
	const struct key *a = *(void *const *)left, *b = *(void *const *)right;
	int rc = sift_compare(a->task->pid, b->task->pid);

	rc = rc ? rc : sift_compare(a->task->tid, b->task->tid);
	rc = rc ? rc : sift_compare(a->task->index, b->task->index);
	return rc ? rc : sift_compare(a->cpu, b->cpu);
}

static int put(void *state, struct sift_pass *pass, struct sift_sink *sink)
{
	struct sift_keyed *threads = state;

	sift_vec_sort(&threads->all, compare_stats);
	sift_keyed_each(counts, const struct counts, threads)
		if (SIFT_ROW(sink, pass->err, sift_string(counts->key.task->comm),
		             sift_id(counts->key.task->pid), sift_id(counts->key.task->tid),
		             sift_id(counts->key.cpu), sift_uint(counts->instructions),
		             sift_uint(counts->branches), sift_uint(counts->errors),
		             sift_uint(counts->overflows), sift_time(counts->start_ns),
		             sift_time(counts->end_ns)) < 0)
			return -1;
	return 0;
}

static void review(const void *state, struct sift_pass *pass)
{
	const struct sift_keyed *threads = state;
	const char *hindrance = pass->trace ? sift_pt_hindrance(pass->trace->config) : NULL;

	if (hindrance)
		sift_pass_warn(pass,
		               "%s was recorded with %s, so its instructions and branches cannot be counted",
		               pass->header->name, hindrance);
	if (!threads->all.len && sift_filter_is_set(pass->filter))
		sift_pass_warn(pass, "nothing in the trace of %s passes the filters", pass->header->name);
}

static void free_state(void *state)
{
	sift_keyed_free(state);
}

const struct sift_analysis sift_pt_threads_analysis = {
	.size = sizeof(struct sift_keyed),
	SIFT_TABLES(&sift_pt_threads_table),
	.runs_alone = true,
	.require = sift_require_trace,
	.take_trace_item = take_item,
	.put = put,
	.review = review,
	.free = free_state,
};
