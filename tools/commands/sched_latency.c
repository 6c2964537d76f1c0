/* `sched latency`: who waited for a CPU, and for how long? */

#include "export/formats/plain.h"
#include "export/tables/latency.h"
#include "tools/session.h"
#include "tools/warnings.h"

/* In the order of enum sift_latency_key; then perf's name for tid, and the column's for switch. */
#define SORT_KEYS "max avg total p99 switch runtime tid comm pid switches"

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

static void put_note(struct sift_writer *w, const char *label, uint64_t count, const char *noun,
                     const char *rest)
{
	if (!count)
		return;
	sift_putf(w, "%-12s", label);
	sift_put_counted(w, count, noun);
	sift_putf(w, " %s\n", rest);
}

static void put_footnotes(struct sift_writer *w, const struct analysis *analysis,
                          const struct sift_health *health)
{
	const uint64_t *verdicts = analysis->latency.total.sums.verdicts;

	sift_put_char(w, '\n');
	put_note(w, "Unmeasured:", verdicts[SIFT_NO_START], "switch-in",
	         "with no wakeup or preemption in the trace");
	put_note(w, "Unmeasured:", verdicts[SIFT_ACROSS_GAP], "switch-in", "whose wait overlaps a gap");
	put_note(w, "Lost:", health->lost_records + health->lost_samples + health->bad_records, "record",
	         "that the kernel dropped or that could not be decoded");
	put_note(w, "Late:", health->late_records, "record", "that came after newer ones");
	put_note(w, "Missing:", analysis->sched.mismatches, "place",
	         "where a switch does not follow from its CPU's last");
	if (health->truncated)
		sift_put_string(w, "Truncated:  the recording could not be read to its end\n");
	if (sift_health_is_sound(health) && !analysis->sched.mismatches)
		sift_put_string(w, "No records were lost or late.\n");
}

static int show(struct sift_session *session, const struct analysis *analysis)
{
	struct sift_sink *sink = sift_session_table(session, &sift_latency_table);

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
	put_footnotes(sift_session_text(session), analysis, &session->recording->health);
	return 0;
}

static void warn(struct sift_session *session, const struct analysis *analysis)
{
	const struct sift_header *header = &session->recording->header;

	if (!sift_sched_find(header, SIFT_SCHED_WAKEUP))
		sift_warn(&session->console,
		          "%s has no usable sched_waking or sched_wakeup events, so only delays after "
		          "preemption are measured; record with `perf sched record -a`",
		          header->name);
	sift_warn_of_switches(&session->console, &analysis->sched);
	if (!analysis->latency.rows.len && sift_filter_is_set(&session->filter))
		sift_warn(&session->console, "no task that ran passes the filters; note that --pid takes a "
		                             "process, and --tid a thread");
}

static int run(struct sift_session *session)
{
	struct sift_error *err = &session->err;
	struct sift_latency_order order = { 0 };
	struct analysis analysis = { .latency.filter = &session->filter };
	int rc = -1;

	if (parse_order(session, &order) < 0 || sift_session_open(session, NULL, false) < 0 ||
	    sift_sched_require(&session->recording->header, err) < 0)
		return -1;
	analysis.sched = sift_sched_start(&analysis.tasks, &session->recording->header);
	if (analyse(&analysis, session->recording, err) == 0 &&
	    sift_latency_finish(&analysis.latency, &analysis.tasks, sift_arg(&session->args, "pids"), &order,
	                        err) == 0) {
		warn(session, &analysis);
		rc = show(session, &analysis);
	}
	sift_latency_free(&analysis.latency);
	sift_sched_free(&analysis.sched);
	sift_tasks_free(&analysis.tasks);
	return rc;
}

static bool suits(const struct sift_header *header)
{
	return sift_sched_find(header, SIFT_SCHED_SWITCH);
}

const struct sift_command sift_sched_latency_command = {
	.name = "sched latency",
	.summary = "who waited for a CPU, and for how long",
	.example = "-p --sort p99 --time +1s,+2s -i perf.data",
	.options = { SIFT_OPTIONS({ "pids", 'p', NULL, "a row for each task, rather than for each name" },
	                          { "sort", 's', "KEYS",
	                            "max (the default), avg, total, p99, switch, runtime, tid or comm" }),
	             sift_input_options, sift_filter_options, sift_table_options },
	.tables = { &sift_latency_table },
	.run = run,
	.suits = suits,
};
