/* The rows of `offcpu`. */
#include "decode/pass/stack_cells.h"
#include "offcpu/concern.h"
#include "offcpu/offcpu.h"
#include "sched/cells.h"

/* clang-format off */
#define SOURCE SIFT_COLUMN("source", TEXT, "bpf, sched or switch", SIFT_HIDDEN)
#define STATE SIFT_COLUMN("state", TEXT, "how the task left the CPU: R if it stayed runnable, else S, D, I and so on", .title = "State")
#define WAKER \
	SIFT_COLUMN("waker_kind", TEXT, "task, irq or softirq; null after preemption, or if unknown", .title = "Woken by"), \
	SIFT_COLUMN("waker_comm", TEXT, "the waker's name; null unless it is a task", .title = "Waker"), \
	SIFT_COLUMN("waker_tid", INT, "its thread id", .title = "Its TID")
#define STACK \
	COLUMN_FRAMES("stack", "where the task left the CPU, innermost first", SIFT_HIDDEN), \
	SIFT_COLUMN("stack_cut_short", BOOL, "whether outer frames are missing", SIFT_HIDDEN)
#define OPENNESS(whose) \
	SIFT_COLUMN("open", TEXT, "open_at_start, open_at_end or open_throughout, for " whose, .title = "Open"), \
	SIFT_COLUMN("concern", TEXT, "how much that looks like a hang: stuck, halted, blocked, long or null", SIFT_HIDDEN)

const struct sift_table sift_wait_sums_table = {
	"offcpu_sums", "the waits that agree in the keys of --by",
	.short_name = "sums",
	SIFT_COLUMNS(
		SIFT_COLUMN("comm", TEXT, "the task's last name", .title = "Task"),
		COLUMN_TID(.title = "TID"),
		COLUMN_PID(.title = "PID"),
		COLUMN_TASK_ID(SIFT_HIDDEN),
		SIFT_COLUMN("cgroup", TEXT, "the task's cgroup", .title = "Cgroup"),
		STATE,
		WAKER,
		SIFT_COLUMN("total_ns", UINT, "the time off the CPU", SIFT_SHOWN("Off CPU", DURATION)),
		SIFT_COLUMN("blocked_ns", UINT, "the part before the wakeup, of the waits whose wakeup is known", SIFT_SHOWN("Blocked", DURATION)),
		SIFT_COLUMN("runnable_ns", UINT, "the rest of those waits", SIFT_SHOWN("Runnable", DURATION)),
		SIFT_COLUMN("accumulated_ns", UINT, "the part that the recorder summed", SIFT_SHOWN("Accumulated", DURATION)),
		SIFT_COLUMN("waits", UINT, "how many single waits there are", .title = "Waits"),
		SIFT_COLUMN("max_ns", UINT, "the longest of them", SIFT_SHOWN("Longest", DURATION)),
		SIFT_COLUMN("open_waits", UINT, "waits that are open at an end of the trace; these are not in total_ns", SIFT_HIDDEN),
		SIFT_COLUMN("open_ns", UINT, "their time within the trace", SIFT_HIDDEN),
		SIFT_COLUMN("gap_waits", UINT, "waits during which records are missing; nor are these", SIFT_HIDDEN),
		SIFT_COLUMN("gap_ns", UINT, "the time that they seem to take", SIFT_HIDDEN),
		STACK,
		SOURCE,
		SIFT_COLUMN("at_least_ns", UINT, "total_ns and the open waits, but for those of idle tasks", SIFT_SHOWN("At least", DURATION)),
		OPENNESS("the row's foremost open wait"),
		COLUMN_FRAMES("open_stack", "the stack of that wait, innermost first", SIFT_HIDDEN),
		SIFT_COLUMN("cause", TEXT, "the root cause, as `why` finds it; the row has only that part of each wait", .title = "Cause")),
};

const struct sift_table sift_waits_table = {
	"waits", "a single wait, hangs and then the longest first; the same as --list",
	SIFT_COLUMNS(
		SIFT_COLUMN("comm", TEXT, "the task's name at the time", .title = "Task"),
		COLUMN_TID(.title = "TID"),
		COLUMN_PID(SIFT_HIDDEN),
		COLUMN_TASK_ID(SIFT_HIDDEN),
		SIFT_COLUMN("cpu", INT, "the CPU that it came back on", SIFT_HIDDEN),
		SIFT_COLUMN("start_ns", UINT, "when it was switched out, or else when the trace began", SIFT_SHOWN("Began at", TIME)),
		SIFT_COLUMN("total_ns", UINT, "how long until it was switched in; null for an open wait", SIFT_SHOWN("Off CPU", DURATION)),
		SIFT_COLUMN("blocked_ns", UINT, "the part before the wakeup", SIFT_SHOWN("Blocked", DURATION)),
		SIFT_COLUMN("runnable_ns", UINT, "the part after it", SIFT_SHOWN("Runnable", DELAY)),
		STATE,
		WAKER,
		STACK,
		COLUMN_FRAMES("waker_stack", "where the wakeup came from", SIFT_HIDDEN),
		SOURCE,
		SIFT_COLUMN("at_least_ns", UINT, "total_ns; or of an open wait, the part that the trace covers", SIFT_SHOWN("At least", DURATION)),
		OPENNESS("a wait that goes on outside the trace")),
};
/* clang-format on */

int sift_wait_sums_put(struct sift_sink *sink, struct sift_offcpu *offcpu, struct sift_wait_group group,
                       const char *label, struct sift_error *err)
{
	const struct sift_wait_group_key *key = &group.key;
	const struct sift_wait_sums *sums = &group.sums;
	const struct sift_wait *open = group.foremost && !label ? group.foremost : &(struct sift_wait){ 0 };
	struct sift_tree *tree = &offcpu->tree;
	struct sift_value stack, open_stack;

	sift_tree_reset(tree);
	stack = sift_stack_cell(key->path, tree);
	open_stack = sift_stack_cell(open->stack.path, tree);
	if (tree->failed)
		return sift_no_memory(err);
	sink->period_ns = key->period_ns;
	sink->tag = key->tag;
	return SIFT_ROW(
		sink, err, sift_string(label ? label : group.comm), sift_if(!label, sift_id(group.tid)),
		sift_id(group.pid), sift_if(key->task, sift_task_id(key->task)), sift_string(key->cgroup),
		sift_state_value(&key->state), sift_string(sift_waker_kind_name(key->waker_kind)),
		sift_comm_of(key->waker), sift_tid_of(key->waker), sift_uint(sums->total_ns),
		sift_if(sift_sums_know_blocked(sums), sift_uint(sums->blocked_ns)),
		sift_if(sums->splits, sift_uint(sums->runnable_ns)), sift_uint(sums->accumulated_ns),
		sift_uint(sums->waits), sift_if(sums->waits, sift_uint(sums->max_ns)),
		sift_uint(sums->open_waits), sift_uint(sums->open_ns), sift_uint(sums->gap_waits),
		sift_uint(sums->gap_ns), stack, sift_if(key->path, sift_bool(key->cut_short)),
		sift_string(sift_source_name(offcpu->source)), sift_uint(sift_sums_at_least_ns(sums)),
		sift_string(sift_doubt_name(open->kind)), sift_string(sift_concern_name(open->concern)),
		open_stack, sift_string(sift_why_name(key->cause)));
}

int sift_waits_put(struct sift_sink *sink, struct sift_offcpu *offcpu, const struct sift_ranked_wait *ranked,
                   struct sift_error *err)
{
	const struct sift_wait *wait = &ranked->wait;
	const struct sift_readying *readying = &wait->readying;
	bool is_whole = wait->kind == SIFT_WAIT_WHOLE;
	struct sift_tree *tree = &offcpu->tree;
	struct sift_value stack, waker_stack;

	sift_tree_reset(tree);
	stack = sift_stack_cell(wait->stack.path, tree);
	waker_stack = sift_stack_cell(wait->waker_stack.path, tree);
	if (tree->failed)
		return sift_no_memory(err);
	sink->tag = sink->time_tag = ranked->tag;
	return SIFT_ROW(
		sink, err, sift_string(ranked->comm), sift_id(wait->task->tid), sift_id(wait->task->pid),
		sift_task_id(wait->task), sift_id(wait->cpu), sift_uint(wait->start_ns),
		sift_if(is_whole, sift_uint(sift_wait_length(wait))),
		sift_if(is_whole && readying->time, sift_uint(sift_wait_blocked_ns(wait))),
		sift_if(readying->time, sift_uint(sift_wait_runnable_ns(wait))),
		sift_state_value(&wait->state), sift_string(sift_waker_kind_name(readying->waker_kind)),
		sift_comm_of(readying->waker), sift_tid_of(readying->waker), stack,
		sift_if(wait->stack.path, sift_bool(wait->stack.cut_short)), waker_stack,
		sift_string(sift_source_name(offcpu->source)), sift_uint(sift_wait_length(wait)),
		sift_string(sift_doubt_name(wait->kind)), sift_string(sift_concern_name(wait->concern)));
}
