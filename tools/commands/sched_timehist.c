/* `sched timehist`: every stay on a CPU, with the wait that came before it. */

#include "export/sched/timehist_text.h"
#include "sched/review.h"
#include "tools/session.h"

/* A line shows this many frames by default, and as in perf reads two more for the scheduler's own. */
#define LINE_FRAMES 5
#define SCHEDULER_FRAMES 2

struct options {
	bool wakeups;
	bool migrations;
	bool state;
	bool next;
	bool show_prio;
	bool cpu_visual;
	bool summary;
	bool with_summary;
	enum sift_toggle call_graph;
};

struct listing {
	struct sift_session *session;
	const struct options *options;
	const struct sift_table *table; /* NULL for perf's text */
	bool lists, sums_up;
	bool picks_tasks, migrations, stacks;
	const struct sift_timehist *timehist;
	struct sift_timehist_text text;
	struct sift_sink *sink;
	uint64_t listed;
};

static int choose_output(struct listing *listing, struct sift_session *session)
{
	const struct options *options = session->args.own;
	const struct sift_args *args = &session->args;
	bool only_summary = options->summary, with_summary = options->with_summary;

	if (!sift_session_wants_prose(session))
		listing->table =
			only_summary && !args->common.table ? &sift_timehist_tasks_table : session->table;
	if (listing->table && with_summary)
		return sift_fail(
			&session->err, SIFT_USAGE,
			"--with-summary adds to the text, but a table stands alone; use --table tasks or "
			"--table cpus");
	listing->lists = listing->table ? listing->table == &sift_timehist_table : !only_summary;
	listing->sums_up = !listing->lists || with_summary;
	if (!listing->lists && (options->wakeups || options->next))
		return sift_fail(
			&session->err, SIFT_USAGE,
			"--wakeups and --next add to the listing, which a summary leaves out; use -S for "
			"both");
	listing->picks_tasks = sift_filter_picks_tasks(&session->filter);
	if (listing->table == &sift_timehist_cpus_table && listing->picks_tasks)
		return sift_fail(
			&session->err, SIFT_USAGE,
			"the cpus table is about all tasks, so it takes only --time and --cpu as filters");
	listing->migrations = options->migrations;
	return 0;
}

static int choose_stacks(struct listing *listing, struct sift_pass *pass)
{
	const struct sift_attr *attr = sift_sched_find(pass->header, SIFT_SCHED_SWITCH);

	listing->stacks = sift_toggled(listing->options->call_graph, true) && sift_attr_has_stacks(attr) &&
	                  !listing->timehist->sched->by_records;
	if (!listing->stacks)
		return 0;
	if (sift_pass_use_symbols(pass) < 0)
		return -1;
	if (!listing->table)
		pass->stack.max_depth =
			(listing->session->args.common.max_stack ? pass->stack.max_depth : LINE_FRAMES) +
			SCHEDULER_FRAMES;
	return 0;
}

static int start_text(struct listing *listing, const struct sift_header *header)
{
	const struct options *options = listing->options;
	struct sift_session *session = listing->session;

	listing->text = (struct sift_timehist_text){
		.header = header,
		.state = options->state,
		.next = options->next,
		.wakeups = options->wakeups,
		.prio = options->show_prio,
		.visual = options->cpu_visual,
		.stacks = listing->stacks,
	};
	return sift_page_init(&listing->text.page, sift_session_text(session), session->out_is_terminal)
	               ? 0
	               : sift_no_memory(&session->err);
}

static int put_row(void *state, struct sift_pass *pass, const void *item)
{
	struct listing *listing = state;
	const struct sift_timehist_row *row = item;
	const struct sift_stack *stack = NULL;

	if ((row->kind == SIFT_ROW_MIGRATION && !listing->migrations) ||
	    (listing->picks_tasks && !sift_timehist_selects(pass->filter, row)))
		return 0;
	listing->listed++;
	if (listing->stacks && row->kind == SIFT_ROW_SWITCH && row->task->tid) {
		struct sift_hit hit;

		if (sift_pass_read_hit(pass, &hit) < 0 || sift_stack_read(&pass->stack, &hit, pass->err) < 0)
			return -1;
		stack = &pass->stack;
	}
	if (listing->sink)
		return sift_timehist_put(listing->sink, row, stack, &listing->session->tree, pass->err);
	return sift_timehist_put_line(&listing->text, row, stack, pass->err);
}

static int start_listing(void *state, struct sift_pass *pass, const void *unused SIFT_UNUSED)
{
	struct listing *listing = state;

	listing->timehist =
		sift_timehist_listen(pass, put_row, listing, listing->options->wakeups, listing->migrations);
	if (choose_stacks(listing, pass) < 0)
		return -1;
	if (listing->table)
		return (listing->sink = sift_session_table(listing->session, listing->table)) ? 0 : -1;
	if (start_text(listing, pass->header) < 0)
		return -1;
	/* Someone at a terminal, or at the end of a live pipe, waits for each line. */
	sift_timehist_begin_lines(&listing->text, listing->session->out_is_terminal || pass->header->is_pipe
	                                                  ? NULL
	                                                  : sift_pass_worker(pass));
	return 0;
}

static int list_loss(void *state, struct sift_pass *pass, const struct sift_event *event)
{
	struct listing *listing = state;

	if (event->frame.type == SIFT_RECORD_LOST && !listing->table &&
	    sift_filter_time(pass->filter, event->time))
		return sift_timehist_put_loss(&listing->text, event, pass->err);
	return 0;
}

static int finish_listing(void *state, struct sift_pass *pass)
{
	struct listing *listing = state;

	return sift_channel_finish(&listing->text.channel, pass->err);
}

/* What came before a failure is still shown. */
static void free_listing(void *state)
{
	struct listing *listing = state;

	sift_channel_finish(&listing->text.channel, &(struct sift_error){ 0 });
}

static void review_listing(const void *state, struct sift_pass *pass)
{
	const struct listing *listing = state;

	sift_warn_of_delays(pass, listing->listed);
}

static const struct sift_analysis lister = {
	SIFT_NEEDS(&sift_timehist_analysis),
	.start = start_listing,
	.take_record = list_loss,
	.finish = finish_listing,
	.review = review_listing,
	.free = free_listing,
};

static int show_sums(struct listing *listing, struct sift_pass *pass)
{
	if (listing->table)
		return sift_pass_put(pass, sift_session_table(listing->session, listing->table));
	if (!listing->lists && start_text(listing, pass->header) < 0)
		return -1;
	sift_timehist_put_summary(&listing->text, sift_pass_state(pass, &sift_timehist_sums_analysis));
	return 0;
}

/* With @lists false, it only sums up. */
static int read_origin(struct listing *listing, struct sift_origin *origin, bool lists)
{
	struct sift_pass pass = { origin, .err = &listing->session->err };
	const struct sift_health *health;

	if (lists)
		sift_pass_add(&pass, &lister, listing);
	if (listing->sums_up)
		sift_pass_add(&pass, &sift_timehist_sums_analysis, NULL);
	if (sift_pass_run(&pass) < 0)
		return sift_pass_close(&pass, -1);
	/* Lines of a live stream cannot be taken back, but the sums can come from its copy. */
	health = pass.header->health;
	if (lists && listing->sums_up && (health->late_records || health->late_gaps) &&
	    origin->open.streaming) {
		sift_pass_free(&pass);
		return read_origin(listing, origin, false);
	}
	if (sift_require_tids(&pass, false) < 0)
		return sift_pass_close(&pass, -1);
	return sift_pass_close(&pass, listing->sums_up ? show_sums(listing, &pass) : 0);
}

static int run(struct sift_session *session)
{
	struct listing listing = { session, .options = session->args.own };
	struct sift_origin *origin;
	int rc;

	if (choose_output(&listing, session) < 0 || !(origin = sift_session_origin(session, NULL)))
		return -1;
	if (listing.lists)
		sift_session_go_live(session, origin,
		                     listing.sums_up ? SIFT_STREAM_LIVE_AND_COPY : SIFT_STREAM_LIVE);
	rc = read_origin(&listing, origin, listing.lists);
	sift_page_free(&listing.text.page);
	return rc;
}

const struct sift_command sift_sched_timehist_command = {
	.name = "sched timehist",
	.summary = "every switch, with its wait, delay and run time",
	.example = "-w --state --tid 1234 -i perf.data",
	.options = { SIFT_OPTIONS({ "wakeups", 'w', NULL, "list wakeups too", SIFT_OWN(wakeups) },
	                          { "migrations", 'M', NULL, "list migrations too", SIFT_OWN(migrations) },
	                          { "state", 0, NULL,
	                            "show the state in which each task left; sum waits by it",
	                            SIFT_OWN(state) },
	                          { "next", 'n', NULL, "show the task that got the CPU", SIFT_OWN(next) },
	                          { "show-prio", 0, NULL, "show priorities", SIFT_OWN(show_prio) },
	                          { "cpu-visual", 'V', NULL, "mark each line's CPU in a column of its own",
	                            SIFT_OWN(cpu_visual) },
	                          { "summary", 's', NULL, "show only the sums by task and by CPU",
	                            SIFT_OWN(summary) },
	                          { "with-summary", 'S', NULL, "show those after the listing",
	                            SIFT_OWN(with_summary) },
	                          { "call-graph", 'g', NULL,
	                            "show stacks if they were recorded (the default)", SIFT_OWN(call_graph) },
	                          { "no-call-graph", 0, NULL, "do not", SIFT_OWN(call_graph) },
	                          { "max-stack", 0, "N", "use N frames of each (default 5 in text, else 127)",
	                            SIFT_COMMON(max_stack) },
	                          { "pid", 'p', "LIST", "only these processes", SIFT_COMMON(pids) },
	                          { "tid", 't', "LIST", "only these threads", SIFT_COMMON(tids) }),
	             sift_stack_options, sift_symbol_options, sift_input_options, sift_filter_options,
	             sift_table_options },
	.tables = { &sift_timehist_table, &sift_timehist_tasks_table, &sift_timehist_cpus_table },
	.run = run,
};
