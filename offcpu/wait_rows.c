/* Every whole wait as a row. */
#include "decode/analyses/code.h"
#include "offcpu/waits.h"
#include "sched/cells.h"

struct wait_rows {
	struct sift_waits *waits;
	struct sift_code_rows *code;
	struct sift_sink *sink;
};

/* clang-format off */
static const struct sift_table table = {
	"offcpu", "a whole wait, from a switch-out to the next switch-in; or a sum of waits that the recorder made",
	.is_long = true,
	.indexes = { { "task", .columns = "task_id, start_ns" } },
	SIFT_COLUMNS(
		COLUMN_TASK_ID(), COLUMN_TID(),
		SIFT_COLUMN("start_ns", UINT, "when it was switched out; null for a sum"),
		SIFT_COLUMN("total_ns", UINT, "the time off the CPU"),
		SIFT_COLUMN("blocked_ns", UINT, "the part before the wakeup; null if that is unknown"),
		SIFT_COLUMN("runnable_ns", UINT, "the part after it"),
		SIFT_COLUMN("state", TEXT, "how it left: R if still runnable, else S, D, I and so on"),
		SIFT_COLUMN("waker_kind", TEXT, "task, irq or softirq"),
		COLUMN_WAKER_TID,
		SIFT_COLUMN("call_path_id", UINT, "where it left the CPU: a row of call_paths; null if unknown", .needs_symbols = true),
		COLUMN_CGROUP()),
};
/* clang-format on */

static int take_wait(void *state, struct sift_pass *pass, const void *item)
{
	struct wait_rows *rows = state;
	struct sift_wait wait = *(const struct sift_wait *)item;
	const struct sift_readying *readying = &wait.readying;
	uint64_t path_id;

	if (!sift_wait_is_counted(&wait) || !sift_wait_select(rows->waits, &wait) ||
	    !sift_pass_selects(pass, wait.task))
		return 0;
	if (sift_code_rows_use_path(rows->code, wait.stack.path, &path_id, pass->err) < 0)
		return -1;
	return SIFT_ROW(rows->sink, pass->err, sift_task_id(wait.task), sift_int(wait.task->tid),
	                sift_if(wait.kind == SIFT_WAIT_WHOLE, sift_uint(wait.start_ns)),
	                sift_uint(sift_wait_length(&wait)),
	                sift_if(readying->time, sift_uint(sift_wait_blocked_ns(&wait))),
	                sift_if(readying->time, sift_uint(sift_wait_runnable_ns(&wait))),
	                sift_state_value(&wait.state),
	                sift_string(sift_waker_kind_name(readying->waker_kind)), sift_tid_of(readying->waker),
	                sift_if(path_id, sift_uint(path_id)), sift_string(wait.task->cgroup));
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct wait_rows *rows = state;

	rows->code = sift_pass_state(pass, &sift_code_analysis);
	rows->sink = sift_pass_sink(pass, &table);
	rows->waits =
		sift_waits_listen(pass, take_wait, rows, pass->wants_symbols ? SIFT_WAITS_WITH_STACKS : 0);
	return rows->waits ? 0 : -1;
}

static void review(const void *state, struct sift_pass *pass)
{
	const struct wait_rows *rows = state;

	if (pass->explains && rows->sink && rows->waits->source == SIFT_SOURCE_BPF)
		sift_pass_warn(
			pass,
			"%s: offcpu comes from offcpu-time samples, which cover only waits that began asleep",
			pass->header->name);
}

const struct sift_analysis sift_wait_rows_analysis = {
	.size = sizeof(struct wait_rows),
	SIFT_NEEDS(&sift_waits_analysis, &sift_code_analysis),
	SIFT_TABLES(&table),
	.require = sift_waits_require,
	.start = start,
	.review = review,
};
