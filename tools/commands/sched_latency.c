/* `sched latency`: who waited for a CPU, and for how long? */

#include "export/formats/plain.h"
#include "export/formats/unicode.h"
#include "export/sched/footnotes.h"
#include "sched/baseline.h"
#include "sched/review.h"
#include "tools/gate.h"

/* In the order of enum sift_latency_key; then perf's name for tid, and the column's for switch. */
#define SORT_KEYS "max avg total p99 switch runtime tid comm pid switches"

struct options {
	const char *by;
	bool pids;
	const char *baseline;
	const char *fail_above;
	struct sift_values sort;
};

static int parse_order(struct sift_session *session, struct sift_latency_order *order)
{
	const struct options *options = session->args.own;
	static const enum sift_latency_key aliases[] = { SIFT_BY_TID, SIFT_BY_SWITCHES };
	struct sift_items items = { .values = &options->sort };

	for (struct sift_text item; sift_items_next(&items, &item);) {
		int key = sift_choose("sort", item, SORT_KEYS, &session->err);

		if (key < 0)
			return -1;
		if (order->count < SIFT_COUNT(order->keys))
			order->keys[order->count++] =
				key < SIFT_LATENCY_KEYS ? (unsigned)key : aliases[key - SIFT_LATENCY_KEYS];
	}
	return 0;
}

static int parse_options(struct sift_session *session, struct sift_latency_options *wanted,
                         uint64_t *limit_ns)
{
	const struct options *options = session->args.own;
	const char *input = session->args.common.input, *baseline = options->baseline;
	struct sift_error *err = &session->err;
	int by = sift_option_choice("by", options->by, "comm task cgroup process", err);

	if (by < 0)
		return -1;
	if (options->pids && options->by && by != SIFT_GROUP_TASK)
		return sift_fail(err, SIFT_USAGE, "-p means --by task, so it cannot go with --by %s",
		                 options->by);
	wanted->by = options->pids                                ? SIFT_GROUP_TASK
	             : session->periods.length_ns && !options->by ? SIFT_GROUP_ALL
	                                                          : by;
	if (baseline && session->periods.length_ns)
		return sift_fail(err, SIFT_USAGE,
		                 "--baseline compares whole recordings, so it cannot go with --interval");
	if (baseline && (wanted->by == SIFT_GROUP_TASK || wanted->by == SIFT_GROUP_PROCESS))
		return sift_fail(
			err, SIFT_USAGE,
			"--baseline compares by name or by cgroup, since tids differ from run to run");
	if (sift_session_check_stdin(session, (const char *[]){ input, baseline }, 2) < 0 ||
	    parse_order(session, &wanted->order) < 0)
		return -1;
	return sift_option_duration("fail-above", options->fail_above, limit_ns, err);
}

static const struct sift_latency *latency_of(const struct sift_pass *pass)
{
	return sift_pass_state(pass, &sift_latency_analysis);
}

static void put_footnotes(struct sift_writer *w, const struct sift_pass *pass, bool named)
{
	sift_put_char(w, '\n');
	if (named) {
		sift_put_printable(w, sift_text_of(pass->header->name));
		sift_put_string(w, ":\n");
	}
	sift_put_unmeasured(w, latency_of(pass)->total.sums.verdicts);
	sift_put_losses(w, latency_of(pass)->delays->sched);
}

/* Where a row is of tasks with many names, text says which had the longest delay. */
static uint64_t hidden_columns(const struct sift_table *table, const struct sift_latency *latency)
{
	enum sift_latency_group by = latency->by;
	uint64_t hidden =
		by == SIFT_GROUP_PROCESS ? sift_column_bit(table, "tid") : sift_column_bit(table, "pid");

	if (!latency->total.sums.throttled_ns)
		hidden |= sift_column_bit(table, "throttled_ns");
	if (!latency->total.sums.maybe_throttled_ns)
		hidden |= sift_column_bit(table, "maybe_throttled_ns");
	if (by == SIFT_GROUP_ALL)
		return hidden | sift_column_bit(table, "comm") | sift_column_bit(table, "tid");
	return by == SIFT_GROUP_PROCESS
	               ? hidden
	               : hidden | sift_column_bit(table, "max_comm") | sift_column_bit(table, "max_tid");
}

static int show(struct sift_session *session, const struct sift_pass *pass)
{
	const struct sift_latency *latency = latency_of(pass);
	const struct sift_table *table =
		latency->by == SIFT_GROUP_CGROUP ? &sift_cgroup_latency_table : &sift_latency_table;
	struct sift_sink *sink = sift_session_table_without(session, table, hidden_columns(table, latency));

	if (!sink)
		return -1;
	sift_vec_each(row, &latency->rows)
		if (sift_latency_put(sink, row, NULL, &session->err) < 0)
			return -1;
	if (session->style.format != SIFT_FORMAT_TEXT)
		return 0;
	if (!sift_grid_add_rule(&session->printer.grid))
		return sift_no_memory(&session->err);
	if (sift_latency_put(sink, &latency->total, "Total", &session->err) < 0)
		return -1;
	put_footnotes(sift_session_text(session), pass, false);
	return 0;
}

static int show_changes(struct sift_session *session, const struct sift_pass *before,
                        const struct sift_pass *after, const struct sift_latency_options *wanted)
{
	struct sift_latency_pair total = { &latency_of(before)->total, &latency_of(after)->total };
	struct sift_sink *sink =
		sift_session_table(session, wanted->by == SIFT_GROUP_CGROUP ? &sift_cgroup_baseline_table
	                                                                    : &sift_baseline_table);
	struct sift_error *err = &session->err;
	sift_latency_pairs pairs = { 0 };
	int rc = sink ? sift_latency_compare(&pairs, latency_of(before), latency_of(after), &wanted->order,
	                                     err)
	              : -1;

	for (size_t i = 0; !rc && i < pairs.len; i++)
		rc = sift_baseline_put(sink, &pairs.at[i], NULL, err);
	sift_vec_free(&pairs);
	if (rc < 0 || session->style.format != SIFT_FORMAT_TEXT)
		return rc;
	if (!sift_grid_add_rule(&session->printer.grid))
		return sift_no_memory(err);
	if (sift_baseline_put(sink, &total, "Total", err) < 0)
		return -1;
	put_footnotes(sift_session_text(session), before, true);
	put_footnotes(sift_session_text(session), after, true);
	return 0;
}

static int measure(struct sift_session *session, const char *path, const struct sift_latency_options *wanted,
                   struct sift_pass *pass)
{
	const struct options *options = session->args.own;

	*pass = (struct sift_pass){ sift_session_origin(session, path), .err = &session->err };
	if (!pass->origin)
		return -1;
	sift_pass_add(pass, &sift_latency_analysis, wanted);
	return sift_pass_run(pass) < 0 ? -1 : sift_require_tids(pass, options->baseline);
}

static int run(struct sift_session *session)
{
	const struct options *options = session->args.own;
	struct sift_pass baseline = { 0 }, pass = { 0 };
	struct sift_latency_options wanted = { 0 };
	uint64_t limit_ns = 0;
	int rc = parse_options(session, &wanted, &limit_ns);

	if (!rc && options->baseline)
		rc = measure(session, options->baseline, &wanted, &baseline);
	if (!rc)
		rc = measure(session, NULL, &wanted, &pass);
	if (!rc && options->fail_above)
		rc = sift_gate_check(session, latency_of(&pass), limit_ns, options->fail_above);
	if (!rc)
		rc = options->baseline ? show_changes(session, &baseline, &pass, &wanted)
		                       : show(session, &pass);
	sift_pass_close(&baseline, rc);
	return sift_pass_close(&pass, rc);
}

const struct sift_command sift_sched_latency_command = {
	.name = "sched latency",
	.summary = "who waited for a CPU, and for how long",
	.example = "-p --sort p99 --time +1s,+2s -i perf.data",
	.options = { SIFT_OPTIONS({ "by", 0, "WHAT",
	                            "a row for each comm (the default), task, process or cgroup",
	                            SIFT_OWN(by) },
	                          { "pids", 'p', NULL, "the same as --by task", SIFT_OWN(pids) },
	                          { "baseline", 0, "FILE",
	                            "compare with this earlier recording, worst regression first",
	                            SIFT_OWN(baseline) },
	                          { "fail-above", 0, "DURATION",
	                            "exit with 4 if a selected task had a longer delay, such as 10ms",
	                            SIFT_OWN(fail_above) },
	                          { "sort", 's', "KEYS",
	                            "max (the default), avg, total, p99, switch, runtime, tid or comm",
	                            SIFT_OWN(sort) }),
	             sift_period_options, sift_input_options, sift_filter_options, sift_symbol_options,
	             sift_table_options },
	.tables = { &sift_latency_table },
	.options_size = sizeof(struct options),
	.run = run,
	.suits = sift_sched_has_switches,
};
