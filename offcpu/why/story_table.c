/* The rows of `sched why`. */
#include "decode/pass/stack_cells.h"
#include "offcpu/concern.h"
#include "offcpu/why/story.h"
#include "sched/cells.h"

/* clang-format off */
#define RANK SIFT_COLUMN("rank", UINT, "the story's number, from 1")
#define TASK COLUMN_TID(), SIFT_COLUMN("comm", TEXT, "the task's last name")
#define TIMES(what) \
	SIFT_COLUMN("start_ns", UINT, "when " what " began", .look = SIFT_LOOK_TIME), \
	SIFT_COLUMN("dur_ns", UINT, "how long it took", .look = SIFT_LOOK_DURATION)
#define WAKER \
	SIFT_COLUMN("waker_kind", TEXT, "task, irq or softirq"), \
	SIFT_COLUMN("waker_tid", INT, "the task that ended the wait"), \
	SIFT_COLUMN("waker_comm", TEXT, "its last name")
#define STACKS \
	COLUMN_FRAMES("stack", "where the task left the CPU, innermost first", SIFT_HIDDEN), \
	COLUMN_FRAMES("waker_stack", "where the wakeup came from", SIFT_HIDDEN)
#define NODE_COLUMNS(what, ...) SIFT_COLUMNS( \
	RANK, \
	SIFT_COLUMN("depth", UINT, "how many wakers lie between it and the story's task"), \
	TASK, \
	TIMES(what), \
	SIFT_COLUMN("doing", TEXT, __VA_ARGS__), \
	SIFT_COLUMN("state", TEXT, "how the task left the CPU"), \
	WAKER, \
	STACKS, \
	SIFT_COLUMN("root_cause", TEXT, "of a sleep that no task explains, as in `why`"))

const struct sift_table sift_stories_table = {
	"stories", "a delay, or a whole wait",
	SIFT_COLUMNS(
		RANK,
		SIFT_COLUMN("kind", TEXT, "delay or wait"),
		TASK,
		COLUMN_PID(SIFT_HIDDEN),
		TIMES("the delay or the wait"),
		SIFT_COLUMN("doubt", TEXT, "open_at_start, open_at_end, open_throughout or gap, if a wait is not known to be just so long"),
		SIFT_COLUMN("blocked_ns", UINT, "the part of a wait before the wakeup", SIFT_HIDDEN),
		SIFT_COLUMN("runnable_ns", UINT, "the part after it: the delay", SIFT_HIDDEN),
		SIFT_COLUMN("state", TEXT, "how the task left the CPU"),
		SIFT_COLUMN("cause", TEXT, "of the delay: wakeup, preempt or new"),
		WAKER,
		SIFT_COLUMN("prio", INT, "the task's priority"),
		SIFT_COLUMN("cpu", INT, "the CPU that it got"),
		SIFT_COLUMN("first_cpu", INT, "the CPU that it first waited for", SIFT_HIDDEN),
		SIFT_COLUMN("migrations", UINT, "how often it was moved during the delay"),
		SIFT_COLUMN("irq_ns", UINT, "the part of the delay that its CPU spent in interrupts; null unless recorded", .look = SIFT_LOOK_DURATION),
		SIFT_COLUMN("idle_cpu", INT, "the other CPU that was idle for longest during the delay"),
		SIFT_COLUMN("idle_ns", UINT, "for how long", .look = SIFT_LOOK_DURATION),
		STACKS,
		SIFT_COLUMN("holders", LIST, "its rows of the table of that name", SIFT_HIDDEN),
		SIFT_COLUMN("segments", LIST, "likewise; null for a delay", SIFT_HIDDEN),
		SIFT_COLUMN("links", LIST, "likewise", SIFT_HIDDEN),
		SIFT_COLUMN("throttled_ns", UINT, "the part of the delay that a CPU quota caused; null if the recording cannot tell", .look = SIFT_LOOK_DURATION)),
};

const struct sift_table sift_holders_table = {
	"holders", "a task that had the CPU during a delay; tid 0 is the idle task, and null is nobody who is to blame",
	SIFT_COLUMNS(
		RANK,
		TASK,
		COLUMN_CPU(),
		SIFT_COLUMN("prio", INT, "its priority"),
		SIFT_COLUMN("dur_ns", UINT, "for how long", .look = SIFT_LOOK_DURATION),
		SIFT_COLUMN("root_cause", TEXT, "cpu, wakeup, throttled or unknown, as in `why`")),
};

const struct sift_table sift_segments_table = {
	"segments", "a stretch of a wait's critical path; together they tile the wait",
	NODE_COLUMNS("the stretch", "running, runnable, blocked (until an interrupt) or unknown"),
};

const struct sift_table sift_links_table = {
	"links", "a task on a critical path that was blocked until another task woke it",
	NODE_COLUMNS("its part of the wait", "always blocked"),
};
/* clang-format on */

/* Rows go to a sink; or, if that is NULL, they become the objects of a list that is being built. */
struct rows {
	const struct sift_table *table;
	struct sift_sink *sink;
	struct sift_tree *tree;
	struct sift_error *err;
};

static int put_row(const struct rows *rows, const struct sift_value *cells, size_t count)
{
	size_t begin = sift_tree_begin(rows->tree);

	if (rows->tree->failed)
		return sift_no_memory(rows->err);
	if (rows->sink)
		return sift_sink_put(rows->sink, cells, count, rows->err);
	for (size_t i = 1; i < count; i++)
		sift_tree_add(rows->tree, rows->table->columns[i].name, cells[i]);
	sift_tree_add(rows->tree, NULL, sift_tree_object(rows->tree, begin));
	return 0;
}

static int put_holders(const struct rows *rows, const struct sift_story *story)
{
	sift_keyed_each(holder, struct sift_holder, &story->contention.holders) {
		bool is_idle = holder->cause == SIFT_WHY_WAKEUP;
		struct sift_value cells[] = { sift_uint(story->rank),
			                      is_idle ? sift_int(0) : sift_tid_of(holder->task),
			                      is_idle ? sift_string("swapper") : sift_comm_of(holder->task),
			                      sift_id(holder->cpu),
			                      sift_prio(holder->prio),
			                      sift_uint(holder->ns),
			                      sift_string(sift_why_name(holder->cause)) };

		if (put_row(rows, cells, SIFT_COUNT(cells)) < 0)
			return -1;
	}
	return 0;
}

static int put_node(const struct rows *rows, const struct sift_story *story,
                    const struct sift_path_node *node)
{
	static const struct sift_wait no_wait;
	const struct sift_wait wait = sift_story_wait_of(story, node);
	const struct sift_wait *woken =
		node->doing == SIFT_DOING_LINK || node->doing == SIFT_DOING_BLOCKED ? &wait : &no_wait;
	struct sift_value cells[] = { sift_uint(story->rank),
		                      sift_uint(node->window.depth),
		                      sift_tid_of(node->window.task),
		                      sift_comm_of(node->window.task),
		                      sift_uint(node->window.start_ns),
		                      sift_uint(node->window.end_ns - node->window.start_ns),
		                      sift_string(sift_doing_name(node->doing)),
		                      sift_state_value(node->sleep ? &node->sleep->state : ""),
		                      sift_string(sift_waker_kind_name(woken->readying.waker_kind)),
		                      sift_tid_of(woken->readying.waker),
		                      sift_comm_of(woken->readying.waker),
		                      sift_stack_cell(wait.stack.path, rows->tree),
		                      sift_stack_cell(woken->waker_stack.path, rows->tree),
		                      sift_if(node->doing == SIFT_DOING_BLOCKED,
		                              sift_string(sift_why_name(node->verdict.cause))) };

	return put_row(rows, cells, SIFT_COUNT(cells));
}

static int put_details(const struct rows *rows, const struct sift_story *story)
{
	if (rows->table == &sift_holders_table)
		return put_holders(rows, story);
	sift_vec_each(node, &story->path) {
		if (rows->sink)
			sift_tree_reset(rows->tree);
		if ((node->doing == SIFT_DOING_LINK) == (rows->table == &sift_links_table) &&
		    put_node(rows, story, node) < 0)
			return -1;
	}
	return 0;
}

/* A failure shows in the tree. */
static struct sift_value details(const struct sift_table *table, const struct sift_story *story,
                                 struct sift_tree *tree, struct sift_error *err)
{
	size_t begin = sift_tree_begin(tree);

	put_details(&(struct rows){ table, NULL, tree, err }, story);
	return sift_tree_list(tree, begin);
}

static int put_story(const struct rows *rows, const struct sift_story *story)
{
	const struct sift_wait *wait = &story->wait;
	const struct sift_throttling *throttling = story->history->throttling;
	const struct sift_readying *readying = &wait->readying;
	const struct sift_contention *contention = &story->contention;
	bool split = readying->time, idled = split && contention->idle_ns;
	struct sift_value cells[] = {
		sift_uint(story->rank),
		sift_string(story->is_whole ? "wait" : "delay"),
		sift_tid_of(wait->task),
		sift_comm_of(wait->task),
		sift_id(wait->task->pid),
		sift_uint(sift_story_start(story)),
		sift_uint(wait->end_ns - sift_story_start(story)),
		sift_if(story->is_whole, sift_string(sift_doubt_name(wait->kind))),
		sift_if(split && story->is_whole && !sift_doubt_name(wait->kind),
		        sift_uint(sift_wait_blocked_ns(wait))),
		sift_if(split, sift_uint(sift_wait_runnable_ns(wait))),
		sift_state_value(&wait->state),
		sift_if(split, sift_string(sift_cause_name(readying->cause))),
		sift_string(sift_waker_kind_name(readying->waker_kind)),
		sift_tid_of(readying->waker),
		sift_comm_of(readying->waker),
		sift_prio(wait->prio),
		sift_id(wait->cpu),
		sift_id(wait->queued_cpu),
		sift_if(split, sift_uint(contention->migrations)),
		sift_if(split && story->history->interrupts, sift_uint(contention->interrupt_ns)),
		sift_if(idled, sift_int(contention->idle_cpu)),
		sift_if(split, sift_uint(contention->idle_ns)),
		sift_stack_cell(wait->stack.path, rows->tree),
		sift_stack_cell(wait->waker_stack.path, rows->tree),
		sift_if(split, details(&sift_holders_table, story, rows->tree, rows->err)),
		sift_if(story->is_whole, details(&sift_segments_table, story, rows->tree, rows->err)),
		sift_if(story->is_whole, details(&sift_links_table, story, rows->tree, rows->err)),
		sift_if(split && throttling && throttling->can_tell, sift_uint(contention->throttled_ns))
	};

	return put_row(rows, cells, SIFT_COUNT(cells));
}

int sift_story_put(struct sift_sink *sink, const struct sift_story *story, struct sift_tree *tree,
                   struct sift_error *err)
{
	struct rows rows = { sink->table, sink, tree, err };

	sift_tree_reset(tree);
	return sink->table == &sift_stories_table ? put_story(&rows, story) : put_details(&rows, story);
}
