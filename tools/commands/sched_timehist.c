/* `sched timehist`: every stay on a CPU, with the wait that came before it. */

#include "export/sched/timehist_text.h"
#include "export/tables/timehist.h"
#include "tools/profiling.h"
#include "tools/tids.h"
#include "tools/warnings.h"

/* A line shows this many frames by default, and as in perf reads two more for the scheduler's own. */
#define LINE_FRAMES 5
#define SCHEDULER_FRAMES 2

struct listing {
	const struct sift_table *table; /* NULL for perf's text */
	bool lists, sums_up;
	bool picks_tasks, migrations, stacks;

	struct sift_profiling profiling;
	struct sift_sched sched;
	struct sift_timehist timehist;
	struct sift_timehist_sums sums;
	struct sift_timehist_text text;
	struct sift_sink *sink;
	struct sift_tree tree;
	uint64_t listed;
};

static int choose_output(struct listing *listing, struct sift_session *session)
{
	const struct sift_args *args = &session->args;
	bool only_summary = sift_arg(args, "summary"), with_summary = sift_arg(args, "with-summary");

	if (!sift_session_wants_prose(session))
		listing->table = only_summary && !sift_arg(args, "table") ? &sift_timehist_tasks_table
		                                                          : session->table;
	if (listing->table && with_summary)
		return sift_fail(
			&session->err, SIFT_USAGE,
			"--with-summary adds to the text, but a table stands alone; use --table tasks or "
			"--table cpus");
	listing->lists = listing->table ? listing->table == &sift_timehist_table : !only_summary;
	listing->sums_up = !listing->lists || with_summary;
	if (!listing->lists && (sift_arg(args, "wakeups") || sift_arg(args, "next")))
		return sift_fail(
			&session->err, SIFT_USAGE,
			"--wakeups and --next add to the listing, which a summary leaves out; use -S for "
			"both");
	listing->picks_tasks = sift_filter_picks_tasks(&session->filter);
	if (listing->table == &sift_timehist_cpus_table && listing->picks_tasks)
		return sift_fail(
			&session->err, SIFT_USAGE,
			"the cpus table is about all tasks, so it takes only --time and --cpu as filters");
	listing->migrations = sift_arg(args, "migrations");
	return 0;
}

static void choose_stacks(struct listing *listing, const struct sift_args *args)
{
	const struct sift_attr *attr = sift_sched_find(listing->sched.header, SIFT_SCHED_SWITCH);
	struct sift_stack *stack = &listing->profiling.stack;

	listing->stacks = listing->lists && sift_arg_switch(args, "call-graph", true) &&
	                  sift_attr_has_stacks(attr) && !listing->sched.by_records;
	if (!listing->table)
		stack->max_depth =
			(sift_arg(args, "max-stack") ? stack->max_depth : LINE_FRAMES) + SCHEDULER_FRAMES;
}

static int start_text(struct listing *listing, struct sift_session *session)
{
	const struct sift_args *args = &session->args;

	listing->text = (struct sift_timehist_text){
		.header = listing->sched.header,
		.state = sift_arg(args, "state"),
		.next = sift_arg(args, "next"),
		.wakeups = sift_arg(args, "wakeups"),
		.prio = sift_arg(args, "show-prio"),
		.visual = sift_arg(args, "cpu-visual"),
		.stacks = listing->stacks,
	};
	if (!sift_page_init(&listing->text.page, sift_session_text(session), session->out_is_terminal))
		return sift_no_memory(&session->err);
	if (listing->lists)
		sift_timehist_put_heading(&listing->text);
	return 0;
}

static int start(struct listing *listing, struct sift_session *session)
{
	const struct sift_header *header = &session->recording->header;

	if (sift_sched_require(header, &session->err) < 0)
		return -1;
	listing->sched = sift_sched_start(&listing->profiling.sampler.tasks, header);
	listing->timehist = (struct sift_timehist){
		.sched = &listing->sched,
		.filter = &session->filter,
		.wakeups = sift_arg(&session->args, "wakeups"),
		.migrations = listing->migrations || listing->sums_up,
	};
	listing->sums.filter = &session->filter;
	listing->sums.has_migrations = sift_sched_find(header, SIFT_SCHED_MIGRATE);
	listing->sums.has_idle = !listing->sched.by_records;
	choose_stacks(listing, &session->args);
	if (sift_timehist_start(&listing->timehist, &session->err) < 0)
		return -1;
	if (!listing->table)
		return start_text(listing, session);
	return (listing->sink = sift_session_table(session, listing->table)) ? 0 : -1;
}

static SIFT_APART int read_stack(struct listing *listing, const struct sift_event *event,
                                 struct sift_error *err)
{
	struct sift_hit hit = { 0 };

	if (!sift_hit_read(&hit, event, listing->sched.tasks))
		return sift_no_memory(err);
	return sift_stack_read(&listing->profiling.stack, &hit, err);
}

static SIFT_APART int put_row(struct listing *listing, const struct sift_stack *stack, struct sift_error *err)
{
	return sift_timehist_put(listing->sink, &listing->timehist.row, stack, &listing->tree, err);
}

static inline int take_row(struct listing *listing, const struct sift_event *event, struct sift_error *err)
{
	const struct sift_timehist_row *row = &listing->timehist.row;
	const struct sift_stack *stack = NULL;

	if (listing->sums_up && !sift_timehist_sums_add(&listing->sums, row))
		return sift_no_memory(err);
	if (!listing->lists || (row->kind == SIFT_ROW_MIGRATION && !listing->migrations) ||
	    (listing->picks_tasks && !sift_timehist_selects(listing->timehist.filter, row)))
		return 0;
	listing->listed++;
	if (listing->stacks && row->kind == SIFT_ROW_SWITCH && row->task->tid) {
		if (read_stack(listing, event, err) < 0)
			return -1;
		stack = &listing->profiling.stack;
	}
	if (listing->sink)
		return put_row(listing, stack, err);
	sift_timehist_put_line(&listing->text, row, stack);
	return sift_writer_check(listing->text.page.out, err);
}

static SIFT_APART int take_record(struct listing *listing, const struct sift_event *event,
                                  struct sift_error *err)
{
	struct sift_tasks *tasks = listing->sched.tasks;

	if (event->frame.type == SIFT_RECORD_LOST && listing->lists && !listing->table &&
	    sift_filter_time(listing->timehist.filter, event->time))
		sift_timehist_put_loss(&listing->text, event);
	if (event->frame.type == SIFT_RECORD_FORK && listing->sums_up &&
	    !sift_timehist_sums_fork(&listing->sums, tasks, &event->lineage))
		return sift_no_memory(err);
	return listing->stacks ? sift_resolver_feed(listing->profiling.stack.resolver, tasks, event, err) : 0;
}

static SIFT_HOT_LOOP int list(struct listing *listing, struct sift_recording *recording,
                              struct sift_error *err)
{
	const struct sift_event *event = &recording->event;
	struct sift_sched_step step = { 0 };
	int rc;

	while ((rc = sift_recording_next(recording, err)) > 0) {
		if (!sift_tasks_feed(listing->sched.tasks, event))
			return sift_no_memory(err);
		if ((event->frame.type != SIFT_RECORD_SAMPLE && take_record(listing, event, err) < 0) ||
		    sift_sched_feed(&listing->sched, event, &step, err) < 0)
			return -1;
		rc = sift_timehist_feed(&listing->timehist, event, &step, err);
		if (rc < 0 || (rc && take_row(listing, event, err) < 0))
			return -1;
	}
	return rc;
}

static int finish(struct listing *listing, struct sift_session *session)
{
	if (sift_require_tids(session, &listing->sched, false) < 0)
		return -1;
	sift_timehist_sums_finish(&listing->sums);
	sift_warn_of_delays(&session->console, &listing->sched, &session->filter,
	                    listing->listed + listing->sums.tasks.len);
	if (listing->table == &sift_timehist_tasks_table)
		return sift_timehist_put_tasks(listing->sink, &listing->sums, &session->err);
	if (listing->table == &sift_timehist_cpus_table)
		return sift_timehist_put_cpus(listing->sink, &listing->sums, &session->err);
	if (listing->sums_up)
		sift_timehist_put_summary(&listing->text, &listing->sums);
	return 0;
}

static int read_all(struct listing *listing, struct sift_session *session)
{
	if (sift_profiling_open(&listing->profiling, session, NULL) < 0 || start(listing, session) < 0)
		return -1;
	return list(listing, session->recording, &session->err);
}

static int close_listing(struct listing *listing, struct sift_session *session, int rc)
{
	sift_tree_free(&listing->tree);
	sift_page_free(&listing->text.page);
	sift_timehist_sums_free(&listing->sums);
	sift_timehist_free(&listing->timehist);
	sift_sched_free(&listing->sched);
	return sift_profiling_close(&listing->profiling, session, rc);
}

static bool sums_are_spoilt(const struct sift_recording *recording)
{
	return recording->input.copy_fd && (recording->health.late_records || recording->health.late_gaps);
}

/* Lines of a live stream cannot be taken back, but the sums can come from its copy. */
static int sum_up_again(struct sift_session *session)
{
	struct listing listing = { .sums_up = true };
	struct sift_recording *live = session->recording;
	int rc = sift_session_keep_copy(session);

	if (!rc)
		rc = read_all(&listing, session) < 0 ? -1 : finish(&listing, session);
	rc = close_listing(&listing, session, rc);
	if (session->recording && session->recording != live)
		sift_session_forget(session);
	session->recording = live;
	return rc;
}

static int run(struct sift_session *session)
{
	struct listing listing = { 0 };
	int rc = choose_output(&listing, session);

	if (listing.lists)
		session->streaming = listing.sums_up ? SIFT_STREAM_LIVE_AND_COPY : SIFT_STREAM_LIVE;
	if (!rc)
		rc = read_all(&listing, session);
	if (!rc)
		rc = sums_are_spoilt(session->recording) ? sum_up_again(session) : finish(&listing, session);
	return close_listing(&listing, session, rc);
}

const struct sift_command sift_sched_timehist_command = {
	.name = "sched timehist",
	.summary = "every switch, with its wait, delay and run time",
	.example = "-w --state --tid 1234 -i perf.data",
	.options = { SIFT_OPTIONS(
			     { "wakeups", 'w', NULL, "list wakeups too" },
			     { "migrations", 'M', NULL, "list migrations too" },
			     { "state", 0, NULL, "show the state in which each task left; sum waits by it" },
			     { "next", 'n', NULL, "show the task that got the CPU" },
			     { "show-prio", 0, NULL, "show priorities" },
			     { "cpu-visual", 'V', NULL, "mark each line's CPU in a column of its own" },
			     { "summary", 's', NULL, "show only the sums by task and by CPU" },
			     { "with-summary", 'S', NULL, "show those after the listing" },
			     { "call-graph", 'g', NULL, "show stacks if they were recorded (the default)" },
			     { "no-call-graph", 0, NULL, "do not" },
			     { "max-stack", 0, "N", "use N frames of each (default 5 in text, else 127)" },
			     { "pid", 'p', "LIST", "only these processes" },
			     { "tid", 't', "LIST", "only these threads" }),
	             sift_stack_options, sift_symbol_options, sift_input_options, sift_filter_options,
	             sift_table_options },
	.tables = { &sift_timehist_table, &sift_timehist_tasks_table, &sift_timehist_cpus_table },
	.run = run,
};
