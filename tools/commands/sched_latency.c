/* `sched latency`: who waited for a CPU, and for how long? */

#include "export/formats/plain.h"
#include "export/formats/unicode.h"
#include "export/sched/footnotes.h"
#include "export/tables/latency.h"
#include "tools/gate.h"
#include "tools/tids.h"
#include "tools/warnings.h"

/* In the order of enum sift_latency_key; then perf's name for tid, and the column's for switch. */
#define SORT_KEYS "max avg total p99 switch runtime tid comm pid switches"

struct question {
	enum sift_latency_group by;
	struct sift_latency_order order;
	const char *baseline;
	uint64_t limit_ns;
};

struct analysis {
	struct sift_tasks tasks;
	struct sift_sched sched;
	struct sift_latency latency;
};

static int parse_order(struct sift_session *session, struct sift_latency_order *order)
{
	static const enum sift_latency_key aliases[] = { SIFT_BY_TID, SIFT_BY_SWITCHES };
	struct sift_arg_items items = { .args = &session->args, .name = "sort" };

	for (struct sift_text item; sift_arg_next_item(&items, &item);) {
		int key = sift_choose("sort", item, SORT_KEYS, &session->err);

		if (key < 0)
			return -1;
		if (order->count < SIFT_COUNT(order->keys))
			order->keys[order->count++] =
				key < SIFT_LATENCY_KEYS ? (unsigned)key : aliases[key - SIFT_LATENCY_KEYS];
	}
	return 0;
}

static int parse_question(struct sift_session *session, struct question *question)
{
	const struct sift_args *args = &session->args;
	const char *input = sift_arg(args, "input"), *baseline = sift_arg(args, "baseline");
	struct sift_error *err = &session->err;
	int by = sift_arg_choice(args, "by", "comm task cgroup", err);

	if (by < 0)
		return -1;
	if (sift_arg(args, "pids") && sift_arg(args, "by") && by != SIFT_GROUP_TASK)
		return sift_fail(err, SIFT_USAGE, "-p means --by task, so it cannot go with --by %s",
		                 sift_arg(args, "by"));
	*question = (struct question){ .by = sift_arg(args, "pids") ? SIFT_GROUP_TASK : by,
		                       .baseline = baseline };
	if (baseline && question->by == SIFT_GROUP_TASK)
		return sift_fail(
			err, SIFT_USAGE,
			"--baseline compares by name or by cgroup, since tids differ from run to run");
	if (sift_session_check_stdin(session, (const char *[]){ input, baseline }, 2) < 0 ||
	    parse_order(session, &question->order) < 0)
		return -1;
	return sift_arg_duration(args, "fail-above", &question->limit_ns, err);
}

static SIFT_HOT_LOOP int analyse(struct analysis *analysis, struct sift_recording *recording,
                                 struct sift_error *err)
{
	const struct sift_event *event = &recording->event;
	struct sift_sched_step step = { 0 };
	int rc;

	while ((rc = sift_recording_next(recording, err)) > 0) {
		if (!sift_tasks_feed(&analysis->tasks, event))
			return sift_no_memory(err);
		if (sift_sched_feed(&analysis->sched, event, &step, err) < 0 ||
		    sift_latency_feed(&analysis->latency, event, &step, err) < 0)
			return -1;
	}
	return rc;
}

static void put_footnotes(struct sift_writer *w, const struct analysis *analysis, bool named)
{
	sift_put_char(w, '\n');
	if (named) {
		sift_put_printable(w, sift_text_of(analysis->sched.header->name));
		sift_put_string(w, ":\n");
	}
	sift_put_unmeasured(w, analysis->latency.total.sums.verdicts);
	sift_put_losses(w, &analysis->sched);
}

static int show(struct sift_session *session, const struct analysis *analysis, bool by_cgroup)
{
	struct sift_sink *sink =
		sift_session_table(session, by_cgroup ? &sift_cgroup_latency_table : &sift_latency_table);

	if (!sink)
		return -1;
	sift_vec_each(row, &analysis->latency.rows)
		if (sift_latency_put(sink, row, NULL, &session->err) < 0)
			return -1;
	if (session->style.format != SIFT_FORMAT_TEXT)
		return 0;
	if (!sift_grid_add_rule(&session->printer.grid))
		return sift_no_memory(&session->err);
	if (sift_latency_put(sink, &analysis->latency.total, "Total", &session->err) < 0)
		return -1;
	put_footnotes(sift_session_text(session), analysis, false);
	return 0;
}

static int show_changes(struct sift_session *session, const struct analysis *before,
                        const struct analysis *after, const struct question *question)
{
	struct sift_latency_pair total = { &before->latency.total, &after->latency.total };
	struct sift_sink *sink =
		sift_session_table(session, question->by == SIFT_GROUP_CGROUP ? &sift_cgroup_baseline_table
	                                                                      : &sift_baseline_table);
	struct sift_error *err = &session->err;
	sift_latency_pairs pairs = { 0 };
	int rc = sink ? sift_latency_compare(&pairs, &before->latency, &after->latency, &question->order, err)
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

/* The filter's window is that of the recording opened last, so each is finished before the next. */
static int measure(struct sift_session *session, const char *path, const struct question *question,
                   struct analysis *analysis)
{
	struct sift_error *err = &session->err;
	const struct sift_header *header;

	if (sift_session_open(session, path, false) < 0)
		return -1;
	header = &session->recording->header;
	if (sift_sched_require(header, err) < 0 ||
	    (question->by == SIFT_GROUP_CGROUP && sift_require_cgroups(header, err) < 0))
		return -1;
	analysis->latency = (struct sift_latency){ .filter = &session->filter, .by = question->by };
	analysis->sched = sift_sched_start(&analysis->tasks, header);
	if (analyse(analysis, session->recording, err) < 0 ||
	    sift_require_tids(session, &analysis->sched, question->baseline) < 0 ||
	    sift_latency_finish(&analysis->latency, &analysis->tasks, &question->order, err) < 0)
		return -1;
	sift_warn_of_delays(&session->console, &analysis->sched, &session->filter,
	                    analysis->latency.rows.len);
	return 0;
}

static void free_analysis(struct analysis *analysis)
{
	sift_latency_free(&analysis->latency);
	sift_sched_free(&analysis->sched);
	sift_tasks_free(&analysis->tasks);
}

static int run(struct sift_session *session)
{
	struct analysis baseline = { 0 }, analysis = { 0 };
	struct question question;
	int rc = -1;

	if (parse_question(session, &question) < 0)
		return -1;
	if ((!question.baseline || measure(session, question.baseline, &question, &baseline) == 0) &&
	    measure(session, NULL, &question, &analysis) == 0 &&
	    (!sift_arg(&session->args, "fail-above") ||
	     sift_gate_check(session, &analysis.sched, &analysis.latency, question.limit_ns) == 0))
		rc = question.baseline ? show_changes(session, &baseline, &analysis, &question)
		                       : show(session, &analysis, question.by == SIFT_GROUP_CGROUP);
	free_analysis(&baseline);
	free_analysis(&analysis);
	return rc;
}

const struct sift_command sift_sched_latency_command = {
	.name = "sched latency",
	.summary = "who waited for a CPU, and for how long",
	.example = "-p --sort p99 --time +1s,+2s -i perf.data",
	.options = { SIFT_OPTIONS({ "by", 0, "WHAT", "a row for each comm (the default), task or cgroup" },
	                          { "pids", 'p', NULL, "the same as --by task" },
	                          { "baseline", 0, "FILE",
	                            "compare with this earlier recording, worst regression first" },
	                          { "fail-above", 0, "DURATION",
	                            "exit with 4 if a selected task had a longer delay, such as 10ms" },
	                          { "sort", 's', "KEYS",
	                            "max (the default), avg, total, p99, switch, runtime, tid or comm" }),
	             sift_input_options, sift_filter_options, sift_table_options },
	.tables = { &sift_latency_table },
	.hasty = true,
	.run = run,
	.suits = sift_sched_has_switches,
};
