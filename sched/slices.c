/* Every stay on a CPU and every delay, as rows. */
#include "sched/cells.h"
#include "sched/review.h"

struct slices {
	struct sift_sink *slices, *delays;
	uint64_t rows;
};

/* clang-format off */
#define START(what) SIFT_COLUMN("start_ns", UINT, "when " what, .floor = SIFT_FLOOR_START)

static const struct sift_table slices_table = {
	"sched_slices", "a task's stay on a CPU, from a switch-in to the switch-out",
	.is_long = true,
	.indexes = { { "cpu", .columns = "cpu, start_ns" }, { "task", .columns = "task_id, start_ns" } },
	SIFT_COLUMNS(
		COLUMN_TASK_ID(), COLUMN_TID(), COLUMN_CPU(),
		START("it was switched in"),
		SIFT_COLUMN("dur_ns", UINT, "how long it ran"),
		COLUMN_PRIO,
		SIFT_COLUMN("end_state", TEXT, "how it left: R if still runnable, else S, D, I, Z and so on"),
		COLUMN_CGROUP()),
};

static const struct sift_table delays_table = {
	"sched_delays", "a measured wait for a CPU",
	.is_long = true,
	.indexes = { { "task", .columns = "task_id, start_ns" }, { "length", .columns = "dur_ns" } },
	SIFT_COLUMNS(
		COLUMN_TASK_ID(), COLUMN_TID(),
		SIFT_COLUMN("cpu", INT, "the CPU that it got"),
		START("it became runnable"),
		SIFT_COLUMN("dur_ns", UINT, "how long until it was switched in"),
		COLUMN_PRIO,
		SIFT_COLUMN("cause", TEXT, "wakeup, preempt (or yield) or new"),
		SIFT_COLUMN("waker_kind", TEXT, "task, irq or softirq; null if it was preempted, or if unknown"),
		COLUMN_WAKER_TID,
		COLUMN_CGROUP()),
};
/* clang-format on */

static int put_slice(struct slices *slices, struct sift_pass *pass, const struct sift_sched_step *step)
{
	const struct sift_departure *out = &step->out;
	uint64_t start_ns = out->arrived_ns, end_ns = step->event->time;

	if (!out->task || !start_ns || !sift_filter_clip(pass->filter, &start_ns, &end_ns) ||
	    !sift_pass_selects(pass, out->task))
		return 0;
	slices->rows++;
	return SIFT_ROW(slices->slices, pass->err, sift_task_id(out->task), sift_int(out->task->tid),
	                sift_id(step->event->cpu), sift_uint(start_ns), sift_uint(end_ns - start_ns),
	                sift_prio(out->prio), sift_state_value(&out->state), sift_string(out->task->cgroup));
}

static int put_delay(struct slices *slices, struct sift_pass *pass, const struct sift_sched_step *step)
{
	const struct sift_arrival *in = &step->in;
	const struct sift_readying *readying = &in->readying;

	if (!in->task || in->verdict != SIFT_MEASURED || !sift_filter_time(pass->filter, step->event->time) ||
	    !sift_pass_selects(pass, in->task))
		return 0;
	slices->rows++;
	return SIFT_ROW(slices->delays, pass->err, sift_task_id(in->task), sift_int(in->task->tid),
	                sift_id(step->event->cpu), sift_uint(readying->time),
	                sift_uint(step->event->time - readying->time), sift_prio(in->prio),
	                sift_string(sift_cause_name(readying->cause)),
	                sift_string(sift_waker_kind_name(readying->waker_kind)), sift_tid_of(readying->waker),
	                sift_string(in->task->cgroup));
}

static int take_switch(void *state, struct sift_pass *pass, const void *item)
{
	const struct sift_sched_step *step = item;

	if (!sift_id_set_has(&pass->filter->cpus, step->event->cpu))
		return 0;
	return put_slice(state, pass, step) < 0 ? -1 : put_delay(state, pass, step);
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct slices *slices = state;

	slices->slices = sift_pass_sink(pass, &slices_table);
	slices->delays = sift_pass_sink(pass, &delays_table);
	sift_sched_listen(pass, SIFT_SCHED_SWITCH, take_switch, slices);
	return 0;
}

static void review(const void *state, struct sift_pass *pass)
{
	const struct slices *slices = state;
	bool has_switches = sift_sched_sees_switches(sift_pass_state(pass, &sift_sched_analysis));
	struct sift_error lack;

	if (!slices->slices && !slices->delays)
		return;
	if (pass->explains && !has_switches && sift_sched_require(pass->header, &lack) < 0)
		sift_pass_warn(pass, "%s", lack.text);
	else if (pass->explains && slices->delays)
		sift_warn_of_wakeups(pass);
	if (pass->ended && has_switches)
		sift_warn_of_switches(pass);
	if (pass->ended && has_switches && !slices->rows && sift_filter_is_set(pass->filter))
		sift_pass_warn_of_no_tasks(pass);
}

const struct sift_analysis sift_slices_analysis = {
	.size = sizeof(struct slices),
	SIFT_NEEDS(&sift_sched_analysis),
	SIFT_TABLES(&slices_table, &delays_table),
	.start = start,
	.review = review,
};
