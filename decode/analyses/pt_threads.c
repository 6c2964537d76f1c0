#include "decode/analyses/pt.h"

struct counts {
	const struct sift_task *task;
	int32_t cpu;
	uint64_t instructions, branches;
	uint64_t errors, overflows; /* the first includes the second */
	uint64_t start_ns, end_ns;  /* 0 if the trace has no time */
};

struct threads {
	SIFT_VEC(struct counts *) all;
	struct sift_map by_key;
	struct sift_arena arena;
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

static struct counts *counts_of(struct threads *threads, const struct sift_pt_item *item)
{
	uint64_t key = (uint64_t)item->task->index << 32 | (uint32_t)item->cpu;
	struct counts *counts = sift_map_get(&threads->by_key, key);

	if (counts)
		return counts;
	counts = sift_arena_new(&threads->arena, *counts);
	if (!counts || !sift_vec_push(&threads->all, counts) || !sift_map_put(&threads->by_key, key, counts))
		return NULL;
	counts->task = item->task;
	counts->cpu = item->cpu;
	return counts;
}

static int take_item(void *state, struct sift_pass *pass, const struct sift_pt_item *item,
                     bool resumes SIFT_UNUSED)
{
	struct counts *counts;

	if (item->kind > SIFT_PT_GAP || (item->kind == SIFT_PT_GAP && !item->instructions) ||
	    !sift_filter_moment(pass->filter, item->time, item->cpu) ||
	    !sift_filter_task(pass->filter, item->task))
		return 0;
	counts = counts_of(state, item);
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
	const struct counts *a = *(struct counts *const *)left, *b = *(struct counts *const *)right;
	int rc = sift_compare(a->task->pid, b->task->pid);

	rc = rc ? rc : sift_compare(a->task->tid, b->task->tid);
	rc = rc ? rc : sift_compare(a->task->index, b->task->index);
	return rc ? rc : sift_compare(a->cpu, b->cpu);
}

static int put(void *state, struct sift_pass *pass, struct sift_sink *sink)
{
	struct threads *threads = state;

	sift_vec_sort(&threads->all, compare_stats);
	sift_vec_each(each, &threads->all) {
		const struct counts *counts = *each;

		if (SIFT_ROW(sink, pass->err, sift_string(counts->task->comm), sift_id(counts->task->pid),
		             sift_id(counts->task->tid), sift_id(counts->cpu),
		             sift_uint(counts->instructions), sift_uint(counts->branches),
		             sift_uint(counts->errors), sift_uint(counts->overflows),
		             sift_time(counts->start_ns), sift_time(counts->end_ns)) < 0)
			return -1;
	}
	return 0;
}

static void review(const void *state, struct sift_pass *pass)
{
	const struct threads *threads = state;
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
	struct threads *threads = state;

	sift_vec_free(&threads->all);
	sift_map_free(&threads->by_key);
	sift_arena_free(&threads->arena);
}

const struct sift_analysis sift_pt_threads_analysis = {
	.size = sizeof(struct threads),
	SIFT_TABLES(&sift_pt_threads_table),
	.runs_alone = true,
	.require = sift_require_trace,
	.take_trace_item = take_item,
	.put = put,
	.review = review,
	.free = free_state,
};
