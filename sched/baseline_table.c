/* The rows of `sched latency --baseline`. */
#include "sched/baseline.h"

/* clang-format off */
#define BOTH_SIDES(name, doc, before, after) \
	SIFT_COLUMN("baseline_" name, UINT, "in the baseline: " doc, before), SIFT_COLUMN(name, UINT, doc, after)
#define WITH_CHANGE(figure, title_, doc) \
	SIFT_COLUMN("baseline_" figure "_delay_ns", UINT, "in the baseline: " doc, SIFT_SHOWN("Old " title_, DURATION)), \
	SIFT_COLUMN(figure "_delay_ns", UINT, doc, SIFT_SHOWN("New " title_, DURATION)), \
	SIFT_COLUMN(figure "_change_ns", INT, "how much that grew", SIFT_SHOWN("Change", CHANGE))
#define PAIR_COLUMNS \
	SIFT_COLUMN("found_in", TEXT, "both, or only the baseline or the input", .title = "In"), \
	BOTH_SIDES("switches", "measured delays", .title = "Old delays", .title = "New delays"), \
	BOTH_SIDES("unmeasured", "switch-ins whose delay cannot be known", SIFT_HIDDEN, SIFT_HIDDEN), \
	BOTH_SIDES("runtime_ns", "time on a CPU", SIFT_HIDDEN, SIFT_HIDDEN), \
	BOTH_SIDES("total_delay_ns", "the sum of the delays", SIFT_HIDDEN, SIFT_HIDDEN), \
	WITH_CHANGE("avg", "avg", "their mean, rounded down"), \
	BOTH_SIDES("p99_delay_ns", "their 99th percentile, within 1%", SIFT_HIDDEN, SIFT_HIDDEN), \
	SIFT_COLUMN("p99_change_ns", INT, "how much that grew", SIFT_SHOWN("p99 change", CHANGE)), \
	WITH_CHANGE("max", "max", "the longest")
/* clang-format on */

const struct sift_table sift_baseline_table = {
	"latency",
	"how the delays of the tasks of each name differ from a baseline's",
	SIFT_COLUMNS(SIFT_COLUMN("comm", TEXT, "the tasks' last name", .title = "Task"), PAIR_COLUMNS),
};

const struct sift_table sift_cgroup_baseline_table = {
	"latency",
	"how the delays of each cgroup differ from a baseline's",
	SIFT_COLUMNS(
		SIFT_COLUMN("cgroup", TEXT, "the cgroup that they were in at the time", .title = "Cgroup"),
		PAIR_COLUMNS),
};

static struct sift_value sum(const struct sift_latency_row *row, enum sift_latency_key key)
{
	return sift_if(row, sift_uint(sift_latency_figure(row, key)));
}

static struct sift_value delay(const struct sift_latency_row *row, enum sift_latency_key key)
{
	return sift_if(sift_latency_has_delays(row), sum(row, key));
}

static struct sift_value change(const struct sift_latency_pair *pair, enum sift_latency_key key)
{
	return sift_if(sift_latency_can_compare(pair), sift_int(sift_latency_change(pair, key)));
}

static struct sift_value unmeasured(const struct sift_latency_row *row)
{
	return sift_if(row, sift_uint(sift_latency_unmeasured(&row->sums)));
}

int sift_baseline_put(struct sift_sink *sink, const struct sift_latency_pair *pair, const char *label,
                      struct sift_error *err)
{
	const struct sift_latency_row *before = pair->before, *after = pair->after;
	const char *found_in = !after ? "baseline" : before ? "both" : "input";

	sink->tag = (after ? after : before)->key.tag;
	return SIFT_ROW(sink, err, sift_string(label ? label : (after ? after : before)->name),
	                sift_string(label ? "" : found_in), sum(before, SIFT_BY_SWITCHES),
	                sum(after, SIFT_BY_SWITCHES), unmeasured(before), unmeasured(after),
	                sum(before, SIFT_BY_RUNTIME), sum(after, SIFT_BY_RUNTIME), sum(before, SIFT_BY_TOTAL),
	                sum(after, SIFT_BY_TOTAL), delay(before, SIFT_BY_AVG), delay(after, SIFT_BY_AVG),
	                change(pair, SIFT_BY_AVG), delay(before, SIFT_BY_P99), delay(after, SIFT_BY_P99),
	                change(pair, SIFT_BY_P99), delay(before, SIFT_BY_MAX), delay(after, SIFT_BY_MAX),
	                change(pair, SIFT_BY_MAX));
}
