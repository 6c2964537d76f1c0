#include "tests/support/oracle.h"

#include "tests/support/test.h"

/* One row, from either side. Tids are reused, so rows are paired by sorting on all that must be exact. */
struct figures {
	const char *exact;
	uint64_t p50_ns, p99_ns;
};

#define EXACT_FORMAT                                                                           \
	"tid %" PRIu64 " pid %" PRIu64 " %s: ran %" PRIu64 ", %" PRIu64 " delays and %" PRIu64 \
	" unmeasured, "                                                                        \
	"total %" PRIu64 ", max %" PRIu64 " from %" PRIu64 " to %" PRIu64

struct truth simulate(struct sim_options options)
{
	struct truth truth;

	remove_tree("perf.data");
	options.list_delays = true;
	truth = sim_run("perf.data", &options);
	keep(truth.tasks);
	for (size_t i = 0; i < truth.task_count; i++)
		if (truth.tasks[i].delays)
			keep(truth.tasks[i].delays);
	return truth;
}

static int compare_numbers(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return (left > right) - (left < right);
}

static int compare_figures(const void *a, const void *b)
{
	return strcmp(((const struct figures *)a)->exact, ((const struct figures *)b)->exact);
}

static uint64_t nearest_rank(const uint64_t *sorted, size_t count, unsigned percent)
{
	return count ? sorted[(count * percent + 99) / 100 - 1] : 0;
}

static struct figures true_figures(const struct true_task *task)
{
	uint64_t *sorted = keep(calloc(task->switches + 1, sizeof *sorted));

	for (size_t i = 0; i < task->switches; i++)
		sorted[i] = task->delays[i].dur_ns;
	qsort(sorted, task->switches, sizeof *sorted, compare_numbers);
	return (struct figures){
		text_of(EXACT_FORMAT, (uint64_t)task->tid, (uint64_t)task->pid, text_of("\"%s\"", task->comm),
		        true_runtime_ns(task), task->switches, task->unmeasured, task->delay_ns,
		        task->worst.dur_ns, task->worst.start_ns, task->worst.start_ns + task->worst.dur_ns),
		nearest_rank(sorted, task->switches, 50),
		nearest_rank(sorted, task->switches, 99),
	};
}

static struct figures row_figures(const char *row)
{
	uint64_t switches = number(row, "switches"), total_ns = number(row, "total_delay_ns");

	if (switches)
		require(number(row, "avg_delay_ns") - total_ns / switches <= 1, "wrong average in %s", row);
	return (struct figures){
		text_of(EXACT_FORMAT, number(row, "tid"), number(row, "pid"), field(row, "comm"),
		        number(row, "runtime_ns"), switches, number(row, "unmeasured"), total_ns,
		        number(row, "max_delay_ns"), number(row, "max_start_ns"), number(row, "max_end_ns")),
		number(row, "p50_delay_ns"),
		number(row, "p99_delay_ns"),
	};
}

static void assert_within_a_percent(uint64_t got, uint64_t wanted, const char *task)
{
	require((got > wanted ? got - wanted : wanted - got) * 100 <= wanted,
	        "a percentile is %" PRIu64 ", not %" PRIu64 ", for %s", got, wanted, task);
}

void assert_true_latency(struct rows rows, const struct truth *truth)
{
	struct figures *got = keep(calloc(rows.count + 1, sizeof *got));
	struct figures *wanted = keep(calloc(truth->task_count, sizeof *wanted));
	size_t count = 0;

	for (size_t i = 0; i < rows.count; i++)
		got[i] = row_figures(rows.at[i]);
	for (size_t i = 0; i < truth->task_count; i++)
		if (true_task_ran(&truth->tasks[i]))
			wanted[count++] = true_figures(&truth->tasks[i]);
	qsort(got, rows.count, sizeof *got, compare_figures);
	qsort(wanted, count, sizeof *wanted, compare_figures);

	for (size_t i = 0; i < count && i < rows.count; i++) {
		assert_text(got[i].exact, wanted[i].exact);
		assert_within_a_percent(got[i].p50_ns, wanted[i].p50_ns, wanted[i].exact);
		assert_within_a_percent(got[i].p99_ns, wanted[i].p99_ns, wanted[i].exact);
	}
	assert_number(rows.count, count, "rows");
	require(count, "nothing ran");
}

struct task_delay {
	uint64_t start_ns; /* first, to sort by; no two delays share one */
	uint32_t tid;
	const struct true_delay *delay;
};

static const char *waker_fields(const struct true_delay *delay)
{
	if (delay->cause == CAUSE_PREEMPT || delay->waker_is_hidden)
		return "waker_kind=null waker_tid=null";
	if (delay->waker_context == IN_TASK)
		return text_of("waker_kind=\"task\" waker_tid=%u", delay->waker_tid);
	return text_of("waker_kind=\"%s\" waker_tid=null",
	               delay->waker_context == IN_HARDIRQ ? "irq" : "softirq");
}

static void assert_true_delays(struct rows rows, const struct truth *truth)
{
	static const char *const causes[] = {
		[CAUSE_WAKEUP] = "wakeup",
		[CAUSE_PREEMPT] = "preempt",
		[CAUSE_NEW] = "new",
	};
	struct task_delay *wanted = keep(calloc(truth->samples, sizeof *wanted));
	size_t count = 0;

	for (const struct true_task *task = truth->tasks; task < truth->tasks + truth->task_count; task++)
		for (size_t i = 0; i < task->switches; i++)
			wanted[count++] =
				(struct task_delay){ task->delays[i].start_ns, task->tid, &task->delays[i] };
	qsort(wanted, count, sizeof *wanted, compare_numbers);

	for (size_t i = 0; i < count && i < rows.count; i++) {
		const struct true_delay *delay = wanted[i].delay;

		assert_fields(rows.at[i],
		              "start_ns=%" PRIu64 " dur_ns=%" PRIu64 " tid=%u cpu=%u cause=\"%s\" %s",
		              delay->start_ns, delay->dur_ns, wanted[i].tid, delay->cpu, causes[delay->cause],
		              waker_fields(delay));
	}
	assert_number(rows.count, count, "delays");
}

void assert_true_export(const char *database, const struct truth *truth)
{
	uint64_t slices = 0, slice_ns = 0, runtime_ns = 0, unmeasured = 0;

	assert_true_delays(query(database, "SELECT * FROM sched_delays ORDER BY start_ns"), truth);
	for (size_t i = 0; i < truth->task_count; i++) {
		slices += truth->tasks[i].slices;
		slice_ns += truth->tasks[i].slice_ns;
		runtime_ns += true_runtime_ns(&truth->tasks[i]);
		unmeasured += truth->tasks[i].unmeasured;
	}
	assert_row(query(database, "SELECT count(*) slices, sum(dur_ns) ns FROM sched_slices"),
	           "slices=%" PRIu64 " ns=%" PRIu64, slices, slice_ns);
	assert_row(query(database, "SELECT sum(runtime_ns) ns, sum(unmeasured) unmeasured FROM tasks"),
	           "ns=%" PRIu64 " unmeasured=%" PRIu64, runtime_ns, unmeasured);
	assert_row(query(database, "SELECT count(*) samples FROM samples WHERE id"), "samples=%" PRIu64,
	           truth->samples);
}
