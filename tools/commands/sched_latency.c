/* `sched latency`: who waited for a CPU, and for how long? */

#include "export/formats/unicode.h"
#include "export/sched/delay_text.h"
#include "sched/baseline.h"
#include "sched/review.h"
#include "tools/delay_gate.h"

/* In the order of enum sift_latency_key; then perf's name for tid, and the column's for switch. */
#define SORT_KEYS "max avg total p99 switch runtime tid comm pid switches"

struct options {
	const char *by;
	bool pids;
	const char *baseline;
	struct sift_values fail_above, sort;
};

/* The input, or the baseline. */
struct side {
	struct sift_side *recordings;
	const struct sift_latency *latency; /* of the one pass, or else `merged` */
	struct sift_latency merged;
	struct sift_worst_delay worst;
};

struct job {
	struct sift_session *session;
	struct sift_inputs inputs;
	struct sift_latency_options wanted;
	struct sift_gate gate;
	struct side before, after, *at_hand;
	sift_latency_pairs pairs;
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

static int parse_grouping(struct job *job)
{
	struct sift_session *session = job->session;
	const struct options *options = session->args.own;
	int by = -1;

	if (sift_option_by(session, options->by, "comm task cgroup process all", &by) < 0)
		return -1;
	if (options->pids && by >= 0 && by != SIFT_GROUP_TASK)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "-p means --by task, so it cannot go with --by %s", options->by);
	if (options->pids)
		by = SIFT_GROUP_TASK;
	if (by < 0)
		by = session->periods.length_ns || session->apart ? SIFT_GROUP_ALL : SIFT_GROUP_COMM;
	job->wanted.by = by;
	return 0;
}

static int parse_options(struct job *job)
{
	struct sift_session *session = job->session;
	const struct options *options = session->args.own;
	struct sift_error *err = &session->err;
	bool by_ids;

	if (parse_grouping(job) < 0 || parse_order(session, &job->wanted.order) < 0 ||
	    !(job->after.recordings = sift_inputs_add_option(&job->inputs, &session->args.common.input)) ||
	    (options->baseline &&
	     !(job->before.recordings = sift_inputs_add_option(&job->inputs, &options->baseline))))
		return -1;
	by_ids = job->wanted.by == SIFT_GROUP_TASK || job->wanted.by == SIFT_GROUP_PROCESS;
	if (options->baseline && session->periods.length_ns)
		return sift_fail(err, SIFT_USAGE,
		                 "--baseline compares whole recordings, so it cannot go with --interval");
	if (options->baseline && (by_ids || session->apart == SIFT_EACH_RECORDING))
		return sift_fail(err, SIFT_USAGE,
		                 "--baseline compares by name, cgroup or host, since tids and recordings "
		                 "differ from run to run");
	if (by_ids)
		sift_inputs_keep_apart(&job->inputs);
	job->gate = (struct sift_gate){ session, "delay", job->after.recordings,
		                        .baseline = job->before.recordings };
	return sift_gate_parse(&job->gate, &options->fail_above);
}

static void put_footnotes(struct sift_writer *w, const struct side *side, bool named)
{
	const struct sift_side *recordings = side->recordings;

	sift_put_char(w, '\n');
	if (named) {
		sift_put_printable(w, sift_text_of(recordings->name));
		sift_put_string(w, ":\n");
	}
	sift_side_put_count(w, recordings, strlen("Unmeasured: "));
	sift_put_unmeasured(w, side->latency->total.sums.verdicts);
	sift_put_losses(w, recordings->pass.header ? recordings->pass.header->health : &recordings->health,
	                side->latency->mismatches);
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
	if (latency->total.lacks_ids)
		hidden |= sift_column_bit(table, "tid");
	if (by == SIFT_GROUP_ALL)
		return hidden | sift_column_bit(table, "comm") | sift_column_bit(table, "tid");
	return by == SIFT_GROUP_PROCESS
	               ? hidden
	               : hidden | sift_column_bit(table, "max_comm") | sift_column_bit(table, "max_tid");
}

static int show(struct sift_session *session, const struct side *side)
{
	const struct sift_latency *latency = side->latency;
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
	put_footnotes(sift_session_text(session), side, false);
	return 0;
}

static int show_changes(struct job *job)
{
	struct sift_session *session = job->session;
	struct sift_latency_pair total = { &job->before.latency->total, &job->after.latency->total };
	const struct sift_table *table =
		job->wanted.by == SIFT_GROUP_CGROUP ? &sift_cgroup_baseline_table : &sift_baseline_table;
	struct sift_sink *sink = sift_session_table_without(
		session, table, job->wanted.by == SIFT_GROUP_ALL ? sift_column_bit(table, "comm") : 0);
	struct sift_error *err = &session->err;

	if (!sink)
		return -1;
	sift_vec_each(pair, &job->pairs)
		if (sift_baseline_put(sink, pair, NULL, err) < 0)
			return -1;
	if (session->style.format != SIFT_FORMAT_TEXT)
		return 0;
	if (!sift_grid_add_rule(&session->printer.grid))
		return sift_no_memory(err);
	if (sift_baseline_put(sink, &total, "Total", err) < 0)
		return -1;
	put_footnotes(sift_session_text(session), &job->before, true);
	put_footnotes(sift_session_text(session), &job->after, true);
	return 0;
}

static int read_one(const void *context, struct sift_pass *pass, void *state SIFT_UNUSED)
{
	const struct job *job = context;

	sift_pass_add(pass, &sift_latency_analysis, &job->wanted);
	return sift_pass_run(pass) < 0
	               ? -1
	               : sift_require_tids(pass, job->before.recordings || job->session->has_many);
}

static int take_one(void *context, struct sift_pass *pass, void *state SIFT_UNUSED)
{
	struct job *job = context;
	struct side *side = job->at_hand;

	side->latency = sift_pass_state(pass, &sift_latency_analysis);
	if (job->session->has_many)
		sift_latency_merge(&side->merged, side->latency, &job->inputs.pool);
	return job->gate.limits.len
	               ? sift_delay_gate_take(&job->gate, pass, &side->worst, side == &job->before)
	               : 0;
}

static int measure(struct job *job, struct side *side)
{
	job->at_hand = side;
	if (side->recordings && sift_side_read(side->recordings, job) < 0)
		return -1;
	if (side->recordings && !job->session->has_many)
		return 0;
	side->latency = &side->merged;
	return sift_latency_rank(&side->merged, &job->session->err);
}

static int answer(struct job *job)
{
	if (parse_options(job) < 0 || measure(job, &job->before) < 0 || measure(job, &job->after) < 0)
		return -1;
	if ((job->before.recordings || job->gate.limits.len) &&
	    sift_latency_compare(&job->pairs, job->before.latency, job->after.latency, &job->wanted.order,
	                         &job->session->err) < 0)
		return -1;
	if (job->gate.limits.len &&
	    sift_delay_gate_check(&job->gate, &job->pairs, &job->after.worst, &job->before.worst) < 0)
		return -1;
	return job->before.recordings ? show_changes(job) : show(job->session, &job->after);
}

static int run(struct sift_session *session)
{
	static const struct sift_steps steps = { .read = read_one, .take = take_one };
	struct job job = { session, .inputs = { session, .steps = &steps } };
	int rc = answer(&job);

	sift_vec_free(&job.pairs);
	sift_gate_free(&job.gate);
	sift_latency_free(&job.before.merged);
	sift_latency_free(&job.after.merged);
	return sift_inputs_close(&job.inputs, rc);
}

const struct sift_command sift_sched_latency_command = {
	.name = "sched latency",
	.summary = "who waited for a CPU, and for how long",
	.example = "-p --sort p99 --time +1s,+2s -i perf.data",
	.options = { SIFT_OPTIONS({ "by", 0, "WHAT",
	                            "a row for each comm (the default), task, process or cgroup, or for all; "
	                            "add host or recording",
	                            SIFT_OWN(by) },
	                          { "pids", 'p', NULL, "the same as --by task", SIFT_OWN(pids) },
	                          { "baseline", 0, "FILES",
	                            "compare with earlier recordings, worst regression first",
	                            SIFT_OWN(baseline) },
	                          { "fail-above", 0, "LIMITS", SIFT_GATE_HELP, SIFT_OWN(fail_above) },
	                          { "sort", 's', "KEYS",
	                            "max (the default), avg, total, p99, switch, runtime, tid or comm",
	                            SIFT_OWN(sort) }),
	             sift_period_options, sift_many_input_options, sift_input_options, sift_filter_options,
	             sift_symbol_options, sift_table_options },
	.tables = { &sift_latency_table },
	.run = run,
	.suits = sift_sched_has_switches,
};
