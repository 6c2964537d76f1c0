#include "offcpu/why/stalls.h"

#include "reader/record/memo.h"
#include "sched/review.h"

const struct sift_table sift_stalls_table = {
	"why_stalls",
	"one of the waits that hurt most",
	.short_name = "stalls",
	SIFT_COLUMNS(
		SIFT_COLUMN("rank", UINT, "1 for the worst", .title = "Rank"), COLUMN_TID(.title = "TID"),
		SIFT_COLUMN("comm", TEXT, "the task's last name", .title = "Task"),
		SIFT_COLUMN("start_ns", UINT, "when it began; after an idle sleep, when the task was woken",
	                    SIFT_SHOWN("Began at", TIME)),
		SIFT_COLUMN("dur_ns", UINT, "how long it took", SIFT_SHOWN("Took", DURATION)),
		SIFT_COLUMN("cause", TEXT, "its largest", .title = "Cause"),
		SIFT_COLUMN("harm_ns", UINT, "its time in the causes that it is ranked by",
	                    SIFT_SHOWN("Harm", DURATION)),
		COLUMN_PID(SIFT_HIDDEN), COLUMN_TASK_ID(SIFT_HIDDEN), COLUMN_CGROUP(SIFT_HIDDEN)),
};

static int compare_stalls(const void *left, const void *right)
{
	const struct sift_stall *a = left, *b = right;
	int rc = sift_compare(b->harm_ns, a->harm_ns);

	rc = rc ? rc : sift_compare(a->window.start_ns, b->window.start_ns);
	return rc ? rc : sift_compare(a->window.task->index, b->window.task->index);
}

static void trim(struct sift_stalls *stalls)
{
	sift_vec_sort(&stalls->all, compare_stalls);
	if (stalls->all.len < stalls->options.most)
		return;
	stalls->all.len = stalls->options.most;
	stalls->meter.least_ns = stalls->all.at[stalls->all.len - 1].harm_ns;
}

/* No wait hurts for longer than it lasts, so most need no accounting. */
static bool consider(void *context, const struct sift_task *task, size_t index SIFT_UNUSED,
                     const struct sift_past_wait *wait)
{
	struct sift_stall stall = { .window = { task, wait->start_ns, wait->end_ns, 0 } };
	struct sift_stalls *stalls = context;
	struct sift_history *history = stalls->meter.explainer->history;

	if (wait->end_ns - wait->start_ns < stalls->meter.least_ns ||
	    !sift_harm_selects(&stalls->meter, &stall.window, sift_past_cpu(wait->cpu)))
		return true;
	if (sift_harm_measure(&stalls->meter, wait, &stall.window, &stall.harm_ns) < 0)
		return false;
	if (stall.harm_ns < stalls->meter.least_ns)
		return true;
	switch (sift_sleep_of(history, wait)->kind) {
	case SIFT_WAIT_OPEN_AT_START:
		stall.is_open = stall.window.start_ns == wait->start_ns;
		break;
	case SIFT_WAIT_OPEN_AT_END:
	case SIFT_WAIT_OPEN_THROUGHOUT:
		stall.is_open = true;
		break;
	}
	if (stalls->all.len / 2 >= stalls->options.most)
		trim(stalls);
	return sift_vec_push(&stalls->all, stall) || sift_no_memory_null(history->pass->err);
}

/* Puts it before the stall at @place. */
static int add_given(struct sift_stalls *stalls, struct sift_stretch window, size_t place)
{
	struct sift_explainer *explainer = stalls->meter.explainer;
	struct sift_stall stall = { window, .is_given = true };

	if (sift_account(&explainer->coarse, window) < 0)
		return -1;
	sift_vec_each(row, &explainer->coarse.tally.rows)
		stall.harm_ns += sift_harm_counts(&stalls->meter, &row->blame) ? row->ns : 0;
	if (!sift_vec_reserve(&stalls->all, stalls->all.len + 1))
		return sift_no_memory(explainer->history->pass->err);
	memmove(stalls->all.at + place + 1, stalls->all.at + place,
	        (stalls->all.len++ - place) * sizeof stall);
	stalls->all.at[place] = stall;
	return 0;
}

static int take_given_windows(struct sift_stalls *stalls, const struct sift_filter *filter)
{
	struct sift_history *history = stalls->meter.explainer->history;
	struct sift_stretch window = { NULL, filter->start_ns ? filter->start_ns : history->first_ns,
		                       filter->end_ns ? filter->end_ns : history->last_ns, 0 };

	if (window.start_ns >= window.end_ns)
		return sift_fail(history->pass->err, SIFT_WRONG_INPUT,
		                 "--time leaves no time to explain; %s runs from %.6f to %.6f",
		                 history->pass->header->name, history->first_ns / 1e9,
		                 history->last_ns / 1e9);
	sift_vec_each(task, &history->by_id) {
		window.task = *task;
		if (stalls->meter.is_selected.at[window.task->index] &&
		    sift_history_task(history, window.task->tid, window.start_ns) == window.task &&
		    add_given(stalls, window, stalls->all.len) < 0)
			return -1;
	}
	return 0;
}

/* The recorder forks it early, and holds it until all is ready. */
static int put_command_first(struct sift_stalls *stalls)
{
	struct sift_history *history = stalls->meter.explainer->history;
	const struct sift_task *task = stalls->meter.root;
	uint64_t ended_ns = sift_history_of(history, task)->ended_ns;
	struct sift_stretch life = { task, history->first_ns, ended_ns ? ended_ns : history->last_ns, 0 };

	if (sift_history_of(history, task)->waits.len)
		life.start_ns = sift_max(stalls->command_ns, sift_history_wait(history, task, 0).end_ns);
	return life.start_ns < life.end_ns ? add_given(stalls, life, 0) : 0;
}

/* A dump is about the stall that set it off. That takes the place of its thread's waits of the same time. */
static int put_trigger_first(struct sift_stalls *stalls, const struct sift_trigger *trigger)
{
	struct sift_history *history = stalls->meter.explainer->history;
	struct sift_stretch window = { NULL, sift_max(trigger->start_ns, history->first_ns),
		                       sift_min(trigger->end_ns, history->last_ns), 0 };
	struct sift_stall *first;
	size_t kept = 0;

	window.task = sift_history_task(history, trigger->tid, window.start_ns);
	if (!window.task || window.start_ns >= window.end_ns)
		return 0;
	sift_vec_each(stall, &stalls->all)
		if (kept + 1 < stalls->options.most &&
		    (stall->window.task != window.task || stall->window.end_ns <= window.start_ns ||
		     stall->window.start_ns >= window.end_ns))
			stalls->all.at[kept++] = *stall;
	stalls->all.len = kept;
	if (add_given(stalls, window, 0) < 0)
		return -1;
	first = &stalls->all.at[0];
	first->is_open = trigger->is_unended || window.start_ns > trigger->start_ns;
	first->is_given = trigger->is_call && !first->is_open;
	stalls->trigger = trigger;
	return 0;
}

static int take_record(void *state, struct sift_pass *pass SIFT_UNUSED, const struct sift_event *event)
{
	struct sift_stalls *stalls = state;
	struct sift_memo memo;

	if (stalls->options.of_command && sift_memo_read(&memo, event) && memo.kind == SIFT_MEMO_COMMAND) {
		stalls->command_pid = (int32_t)memo.pid;
		stalls->command_ns = memo.moment_ns;
	}
	return 0;
}

static int finish(void *state, struct sift_pass *pass)
{
	struct sift_stalls *stalls = state;
	struct sift_history *history = stalls->meter.explainer->history;

	stalls->meter.root = stalls->command_pid ? sift_history_task(history, stalls->command_pid, 0) : NULL;
	if (sift_harm_meter_start(&stalls->meter) < 0)
		return -1;
	if (!stalls->options.most)
		return 0;
	if (pass->filter->tids.len && (pass->filter->from.base || pass->filter->to.base))
		return take_given_windows(stalls, pass->filter);
	if (!sift_history_each_wait(history, consider, stalls))
		return -1;
	trim(stalls);
	if (*pass->header->health->trigger.condition && !sift_filter_is_set(pass->filter) &&
	    !stalls->options.causes)
		return put_trigger_first(stalls, &pass->header->health->trigger);
	return stalls->meter.root ? put_command_first(stalls) : 0;
}

static int put_stall(struct sift_stalls *stalls, const struct sift_stall *stall, struct sift_sink *sink)
{
	struct sift_explainer *explainer = stalls->meter.explainer;
	struct sift_stretch window = stall->window;
	uint64_t ns[SIFT_WHYS] = { 0 };
	enum sift_why largest = SIFT_WHY_NONE;

	if (sift_account(&explainer->coarse, window) < 0)
		return -1;
	sift_vec_each(row, &explainer->coarse.tally.rows)
		ns[row->blame.cause] += row->ns;
	for (enum sift_why cause = SIFT_WHY_RUNNING; cause < SIFT_WHYS; cause++)
		largest = ns[cause] > ns[largest] ? cause : largest;
	return SIFT_ROW(sink, explainer->history->pass->err, sift_uint(stall - stalls->all.at + 1),
	                sift_tid_of(window.task), sift_comm_of(window.task), sift_uint(window.start_ns),
	                sift_uint(window.end_ns - window.start_ns), sift_string(sift_why_name(largest)),
	                sift_uint(stall->harm_ns), sift_id(window.task->pid), sift_task_id(window.task),
	                sift_string(sift_history_cgroup(explainer->history, window.task, window.start_ns)));
}

static int put_causes(struct sift_stalls *stalls, const struct sift_stall *stall, struct sift_sink *sink)
{
	struct sift_explainer *explainer = stalls->meter.explainer;
	struct sift_value cells[SIFT_CAUSE_CELLS];

	if (sift_explain(explainer, stall->window) < 0)
		return -1;
	sift_vec_each(finding, &explainer->findings)
		if (sift_finding_cells(explainer, finding, stall - stalls->all.at + 1, &stalls->tree, cells) <
		            0 ||
		    sift_sink_put(sink, cells, SIFT_CAUSE_CELLS, explainer->history->pass->err) < 0)
			return -1;
	return 0;
}

static int put(void *state, struct sift_pass *pass SIFT_UNUSED, struct sift_sink *sink)
{
	struct sift_stalls *stalls = state;

	sift_vec_each(stall, &stalls->all)
		if ((sink->table == &sift_stalls_table ? put_stall : put_causes)(stalls, stall, sink) < 0)
			return -1;
	return 0;
}

static int start(void *state, struct sift_pass *pass, const void *options)
{
	static const struct sift_stall_options defaults = { .most = SIFT_DEFAULT_STALLS };
	struct sift_stalls *stalls = state;

	stalls->options = *(options ? (const struct sift_stall_options *)options : &defaults);
	stalls->meter.explainer = sift_pass_state(pass, &sift_explainer_analysis);
	stalls->meter.causes = stalls->options.causes;
	stalls->meter.least_ns = 1;
	return 0;
}

static void review(const void *state, struct sift_pass *pass)
{
	const struct sift_stalls *stalls = state;
	const struct sift_clue_book *book = &stalls->meter.explainer->history->sleeps.book;

	sift_warn_of_wakeups(pass);
	if (book->saw_kernel && !book->read_kernel)
		sift_pass_warn(pass, "without the kernel's symbols, locks, reclaim, quotas and idle threads "
		                     "go unrecognised; give --kallsyms");
	if (stalls->options.most && !stalls->all.len)
		sift_pass_warn(pass, "no %swait in %s has time in %s; --causes chooses others",
		               sift_filter_is_set(pass->filter) ? "selected " : "", pass->header->name,
		               stalls->options.causes ? "those causes" : "a cause that does harm");
}

static void free_state(void *state)
{
	struct sift_stalls *stalls = state;

	sift_harm_meter_free(&stalls->meter);
	sift_vec_free(&stalls->all);
	sift_tree_free(&stalls->tree);
}

const struct sift_analysis sift_stalls_analysis = {
	.size = sizeof(struct sift_stalls),
	SIFT_NEEDS(&sift_explainer_analysis),
	SIFT_TABLES(&sift_stalls_table, &sift_causes_table),
	.is_restartable = true,
	.runs_alone = true,
	.start = start,
	.take_record = take_record,
	.finish = finish,
	.put = put,
	.review = review,
	.free = free_state,
};
