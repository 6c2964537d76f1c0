/* `offcpu`: who was blocked, and on what? */

#include "offcpu/offcpu.h"
#include "export/waits/offcpu_text.h"
#include "offcpu/why/explanation.h"
#include "sched/review.h"
#include "tools/inputs.h"

/* In the order of enum sift_wait_key. */
#define KEY_NAMES "task stack state waker cgroup process comm cause"

struct options {
	struct sift_values by;
	bool list;
	const char *top;
};

struct view {
	struct sift_session *session;
	struct sift_offcpu_options wanted;
	struct sift_wait_options waits;
	struct sift_inputs inputs;
	struct sift_side *side;
	struct sift_offcpu *offcpu; /* of the one pass, or else `merged` */
	struct sift_offcpu merged;
	bool lists;
	uint64_t top;
};

/* With many recordings, tasks go by their names unless the user asks otherwise. */
static void complete_keys(struct view *view)
{
	const unsigned ids = 1 << SIFT_WAITS_BY_TASK | 1 << SIFT_WAITS_BY_PROCESS;
	struct sift_session *session = view->session;
	unsigned *keys = &view->wanted.keys;

	if (view->lists || *keys & ids)
		sift_inputs_keep_apart(&view->inputs);
	if ((!*keys && !session->periods.length_ns && !session->apart) ||
	    (*keys & 1 << SIFT_WAITS_BY_WAKER && !(*keys & (ids | 1 << SIFT_WAITS_BY_COMM))))
		*keys |= session->has_many ? 1 << SIFT_WAITS_BY_COMM : 1 << SIFT_WAITS_BY_TASK;
}

static int parse_options(struct view *view)
{
	const struct options *options = view->session->args.own;
	struct sift_session *session = view->session;
	struct sift_offcpu_options *wanted = &view->wanted;

	view->lists = options->list || session->table == &sift_waits_table;
	sift_vec_each(list, &options->by.all)
		if (sift_choose_by(session, *list, KEY_NAMES, &wanted->keys) < 0)
			return -1;
	if (view->lists && options->by.all.len)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--list shows single waits, and --by sums them; choose one");
	if (view->lists && session->args.common.table && session->table != &sift_waits_table)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--list means --table waits, so it cannot go with --table %s",
		                 sift_table_short_name(session->table));
	if (view->lists && session->periods.length_ns)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--list shows single waits, and --interval sums them; choose one");
	if (sift_option_number("top", options->top, 1, UINT32_MAX, &view->top, &session->err) < 0 ||
	    sift_wait_options_parse(&view->waits, &session->args.common, &session->err) < 0 ||
	    !(view->side = sift_inputs_add_option(&view->inputs, &session->args.common.input)))
		return -1;
	complete_keys(view);
	wanted->listed = view->lists ? view->top : 0;
	wanted->lists_stacks = view->lists && session->style.format != SIFT_FORMAT_TEXT;
	return 0;
}

static bool is_worth_showing(const struct view *view, const char *column)
{
	const struct sift_wait_summary *summary = &view->offcpu->summary;
	const struct sift_wait_sums *total = &summary->total.sums;

	if (view->session->has_many && view->session->apart != SIFT_EACH_RECORDING &&
	    (!strcmp(column, "tid") || !strcmp(column, "waker_tid")))
		return false;
	if (view->session->apart && !view->lists && !summary->keys &&
	    (!strcmp(column, "comm") || !strcmp(column, "tid")))
		return false;
	if (!strcmp(column, "pid"))
		return sift_summary_has(summary, SIFT_WAITS_BY_PROCESS);
	if (!strcmp(column, "blocked_ns"))
		return sift_sums_know_blocked(total);
	if (!strcmp(column, "runnable_ns"))
		return total->splits;
	if (!strcmp(column, "accumulated_ns"))
		return total->accumulations;
	if (!strcmp(column, "at_least_ns") || !strcmp(column, "open"))
		return sift_sums_bounds(total);
	if (!strncmp(column, "waker_", strlen("waker_")))
		return view->lists ? total->splits : sift_summary_has(summary, SIFT_WAITS_BY_WAKER);
	if (!strcmp(column, "cause"))
		return sift_summary_has(summary, SIFT_WAITS_BY_CAUSE);
	if (!strcmp(column, "state"))
		return view->lists || sift_summary_has(summary, SIFT_WAITS_BY_STATE);
	return strcmp(column, "cgroup") != 0 || sift_summary_has(summary, SIFT_WAITS_BY_CGROUP);
}

static struct sift_sink *begin_table(struct view *view, const struct sift_table *table)
{
	uint64_t hidden = 0;

	for (size_t i = 0; i < table->width; i++)
		hidden |= (uint64_t)!is_worth_showing(view, table->columns[i].name) << i;
	return sift_session_table_without(view->session, table, hidden);
}

static int show_list(struct view *view)
{
	struct sift_sink *sink = begin_table(view, &sift_waits_table);

	sift_vec_each(ranked, &view->offcpu->longest.waits)
		if (!sink || sift_waits_put(sink, view->offcpu, ranked, &view->session->err) < 0)
			return -1;
	return sink ? 0 : -1;
}

static int show_sums(struct view *view)
{
	struct sift_session *session = view->session;
	const struct sift_wait_summary *summary = &view->offcpu->summary;
	size_t count = sift_min(summary->tallies.len, view->top);
	struct sift_sink *sink;

	if (session->style.format == SIFT_FORMAT_TEXT && sift_summary_has(summary, SIFT_WAITS_BY_STACK)) {
		for (size_t i = 0; i < count; i++) {
			struct sift_wait_group group = sift_wait_summary_group(summary, i);

			sift_session_put_group(session, group.key.tag, group.key.period_ns);
			sift_wait_group_put_text(sift_session_text(session), summary, &group,
			                         session->style.color);
		}
		return 0;
	}
	if (!(sink = begin_table(view, &sift_wait_sums_table)))
		return -1;
	for (size_t i = 0; i < count; i++)
		if (sift_wait_sums_put(sink, view->offcpu, sift_wait_summary_group(summary, i), NULL,
		                       &session->err) < 0)
			return -1;
	if (session->style.format != SIFT_FORMAT_TEXT)
		return 0;
	if (!sift_grid_add_rule(&session->printer.grid))
		return sift_no_memory(&session->err);
	return sift_wait_sums_put(sink, view->offcpu, summary->total, "Total", &session->err);
}

static int show(struct view *view)
{
	struct sift_session *session = view->session;
	bool is_text = session->style.format == SIFT_FORMAT_TEXT;
	bool by_stack = sift_summary_has(&view->offcpu->summary, SIFT_WAITS_BY_STACK);
	struct sift_writer *w;

	if (is_text && !by_stack)
		sift_hangs_put_text(sift_session_text(session), &view->offcpu->hangs, session->style.color);
	if ((view->lists ? show_list : show_sums)(view) < 0)
		return -1;
	w = sift_session_text(session);
	if (!session->has_many)
		sift_offcpu_warn(view->offcpu, &view->side->pass, is_text);
	if (is_text) {
		sift_put_string(w, by_stack ? "" : "\n");
		sift_side_put_count(w, view->side, strlen("Not counted:  "));
		sift_waits_put_footnotes(w, view->offcpu->source, &view->offcpu->summary.total.sums);
	}
	return 0;
}

static int read_one(const void *context, struct sift_pass *pass, void *state)
{
	const struct view *view = context;
	struct sift_offcpu_options *wanted = state;
	int rc;

	*wanted = view->wanted;
	sift_pass_add(pass, &sift_waits_analysis, &view->waits);
	sift_pass_add(pass, &sift_offcpu_analysis, wanted);
	rc = wanted->keys & 1 << SIFT_WAITS_BY_CAUSE ? sift_pass_run_with_causes(pass, &wanted->causes)
	                                             : sift_pass_run(pass);
	return rc < 0 ? -1 : sift_require_tids(pass, view->session->has_many);
}

static int take_one(void *context, struct sift_pass *pass, void *state SIFT_UNUSED)
{
	struct sift_offcpu *own = sift_pass_state(pass, &sift_offcpu_analysis);
	struct view *view = context;

	view->offcpu = view->session->has_many ? &view->merged : own;
	if (!view->session->has_many)
		return 0;
	sift_offcpu_warn(own, pass, view->session->style.format == SIFT_FORMAT_TEXT);
	return sift_offcpu_merge(&view->merged, own, pass, &view->inputs.pool);
}

static int run(struct sift_session *session)
{
	static const struct sift_steps steps = { .state_size = sizeof(struct sift_offcpu_options),
		                                 .read = read_one,
		                                 .take = take_one };
	struct view view = { session, .inputs = { session, .steps = &steps }, .top = SIZE_MAX };
	int rc = parse_options(&view) < 0 ? -1 : sift_side_read(view.side, &view);

	if (!rc) {
		sift_offcpu_sort(&view.merged);
		rc = show(&view);
	}
	sift_offcpu_free(&view.merged);
	return sift_inputs_close(&view.inputs, rc);
}

static bool suits(const struct sift_header *header)
{
	return sift_source_for(header) != SIFT_SOURCE_NONE;
}

const struct sift_command sift_offcpu_command = {
	.name = "offcpu",
	.summary = "who was blocked, on what, and who woke them",
	.example = "--by waker --states D --min 10ms -i perf.data",
	.options = { SIFT_OPTIONS({ "by", 0, "KEYS",
	                            "sum by any of task (the default), process, comm, cgroup, stack, state, "
	                            "waker, cause, host and recording",
	                            SIFT_OWN(by) },
	                          { "list", 0, NULL, "show single waits, longest first", SIFT_OWN(list) },
	                          { "top", 0, "N", "show only the first N", SIFT_OWN(top) }),
	             sift_wait_options, sift_period_options, sift_many_input_options, sift_input_options,
	             sift_filter_options, sift_symbol_options, sift_stack_options, sift_table_options },
	.tables = { &sift_wait_sums_table, &sift_waits_table },
	.run = run,
	.suits = suits,
};
