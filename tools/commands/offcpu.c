/* `offcpu`: who was blocked, and on what? */
#include "export/tables/offcpu.h"

#include "export/waits/offcpu_text.h"
#include "tools/tids.h"
#include "tools/waiting.h"

/* In the order of enum sift_wait_key. */
#define KEY_NAMES "task stack state waker cgroup"
#define MOST_COLUMNS 32

struct offcpu {
	struct sift_session *session;
	struct sift_waiting waiting;
	struct sift_wait_summary summary;
	struct sift_longest longest, hangs;
	struct sift_tree tree;
	bool lists;

	struct sift_table shown; /* the table, without what would be empty in text */
	struct sift_column columns[MOST_COLUMNS];
};

static int parse_options(struct offcpu *offcpu)
{
	struct sift_session *session = offcpu->session;
	struct sift_arg_items items = { .args = &session->args, .name = "by" };
	struct sift_wait_summary *summary = &offcpu->summary;
	uint64_t top = SIZE_MAX;

	offcpu->lists = sift_arg(&session->args, "list") || session->table == &sift_waits_table;
	for (struct sift_text item; sift_arg_next_item(&items, &item);) {
		int key = sift_choose("by", item, KEY_NAMES, &session->err);

		if (key < 0)
			return -1;
		summary->keys |= 1 << key;
	}
	if (offcpu->lists && summary->keys)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--list shows single waits, and --by sums them; choose one");
	if (offcpu->lists && sift_arg(&session->args, "table") && session->table != &sift_waits_table)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--list means --table waits, so it cannot go with --table %s",
		                 session->table->name);
	if (!summary->keys || sift_summary_has(summary, SIFT_WAITS_BY_WAKER))
		summary->keys |= 1 << SIFT_WAITS_BY_TASK;
	if (sift_arg_number(&session->args, "top", 1, UINT32_MAX, &top, &session->err) < 0)
		return -1;
	offcpu->longest.most = top;
	offcpu->hangs.most = SIZE_MAX;
	return 0;
}

static int open_waits(struct offcpu *offcpu)
{
	struct sift_session *session = offcpu->session;
	const struct sift_wait_summary *summary = &offcpu->summary;
	bool with_stacks = sift_summary_has(summary, SIFT_WAITS_BY_STACK) ||
	                   (offcpu->lists && session->style.format != SIFT_FORMAT_TEXT);

	if (sift_waiting_open(
		    &offcpu->waiting, session, NULL,
		    (with_stacks ? SIFT_NEEDS_STACKS : 0) |
			    (sift_summary_has(summary, SIFT_WAITS_BY_WAKER) ? SIFT_NEEDS_WAKERS : 0)) < 0)
		return -1;
	return sift_summary_has(summary, SIFT_WAITS_BY_CGROUP)
	               ? sift_require_cgroups(&session->recording->header, &session->err)
	               : 0;
}

static int take_wait(struct offcpu *offcpu, struct sift_wait *wait)
{
	struct sift_session *session = offcpu->session;

	if (!sift_wait_select(&offcpu->waiting.selection, wait))
		return 0;
	if (sift_unlikely(wait->concern) && sift_filter_task(&session->filter, wait->task) &&
	    !sift_longest_keep(&offcpu->hangs, wait, sift_wait_rank(wait, sift_wait_length(wait))))
		return sift_no_memory(&session->err);
	if (offcpu->lists && (wait->kind == SIFT_WAIT_WHOLE || sift_wait_is_bound(wait)) &&
	    sift_filter_task(&session->filter, wait->task) &&
	    !sift_longest_offer(&offcpu->longest, wait, sift_wait_rank(wait, sift_wait_length(wait))))
		return sift_no_memory(&session->err);
	return sift_wait_summary_add(&offcpu->summary, wait, &session->err);
}

static SIFT_HOT_LOOP int take_waits(struct offcpu *offcpu)
{
	struct sift_waits *waits = &offcpu->waiting.waits;
	int rc;

	offcpu->waiting.selection.single = offcpu->lists;
	while ((rc = sift_waiting_next(&offcpu->waiting, &offcpu->session->err)) > 0)
		for (size_t i = 0; i < waits->ended_count; i++)
			if (take_wait(offcpu, &waits->ended[i]) < 0)
				return -1;
	return rc;
}

static bool is_worth_showing(const struct offcpu *offcpu, const char *column)
{
	const struct sift_wait_summary *summary = &offcpu->summary;
	const struct sift_wait_sums *total = &summary->total.sums;

	if (!strcmp(column, "blocked_ns"))
		return sift_sums_know_blocked(total);
	if (!strcmp(column, "runnable_ns"))
		return total->splits;
	if (!strcmp(column, "accumulated_ns"))
		return total->accumulations;
	if (!strcmp(column, "at_least_ns") || !strcmp(column, "open"))
		return sift_sums_bounds(total);
	if (!strncmp(column, "waker_", strlen("waker_")))
		return offcpu->lists ? total->splits : sift_summary_has(summary, SIFT_WAITS_BY_WAKER);
	if (!strcmp(column, "state"))
		return offcpu->lists || sift_summary_has(summary, SIFT_WAITS_BY_STATE);
	return strcmp(column, "cgroup") != 0 || sift_summary_has(summary, SIFT_WAITS_BY_CGROUP);
}

static struct sift_sink *begin_table(struct offcpu *offcpu, const struct sift_table *table)
{
	assert(table->width <= MOST_COLUMNS);
	offcpu->shown = *table;
	offcpu->shown.columns = offcpu->columns;
	for (size_t i = 0; i < table->width; i++) {
		offcpu->columns[i] = table->columns[i];
		if (!is_worth_showing(offcpu, table->columns[i].name))
			offcpu->columns[i].look = SIFT_LOOK_HIDDEN;
	}
	return sift_session_table(offcpu->session, &offcpu->shown);
}

static int show_list(struct offcpu *offcpu)
{
	struct sift_sink *sink = begin_table(offcpu, &sift_waits_table);

	sift_longest_sort(&offcpu->longest);
	sift_vec_each(ranked, &offcpu->longest.waits)
		if (!sink || sift_waits_put(sink, offcpu->waiting.waits.source, ranked, &offcpu->tree,
		                            &offcpu->session->err) < 0)
			return -1;
	return sink ? 0 : -1;
}

static int show_sums(struct offcpu *offcpu)
{
	struct sift_session *session = offcpu->session;
	const struct sift_wait_summary *summary = &offcpu->summary;
	enum sift_source_kind source = offcpu->waiting.waits.source;
	size_t count = sift_min(summary->groups.len, offcpu->longest.most);
	struct sift_sink *sink;

	if (session->style.format == SIFT_FORMAT_TEXT && sift_summary_has(summary, SIFT_WAITS_BY_STACK)) {
		for (size_t i = 0; i < count; i++)
			sift_wait_group_put_text(sift_session_text(session), summary, summary->groups.at[i],
			                         session->style.color);
		return 0;
	}
	if (!(sink = begin_table(offcpu, &sift_wait_sums_table)))
		return -1;
	for (size_t i = 0; i < count; i++)
		if (sift_wait_sums_put(sink, source, summary->groups.at[i], NULL, &offcpu->tree,
		                       &session->err) < 0)
			return -1;
	if (session->style.format != SIFT_FORMAT_TEXT)
		return 0;
	if (!sift_grid_add_rule(&session->printer.grid))
		return sift_no_memory(&session->err);
	return sift_wait_sums_put(sink, source, &summary->total, "Total", &offcpu->tree, &session->err);
}

static int show(struct offcpu *offcpu)
{
	struct sift_session *session = offcpu->session;
	struct sift_writer *w;

	sift_longest_sort(&offcpu->hangs);
	if (session->style.format == SIFT_FORMAT_TEXT &&
	    !sift_summary_has(&offcpu->summary, SIFT_WAITS_BY_STACK))
		sift_hangs_put_text(sift_session_text(session), &offcpu->hangs, session->style.color);
	if ((offcpu->lists ? show_list : show_sums)(offcpu) < 0)
		return -1;
	w = sift_session_text(session);
	sift_waiting_review(&offcpu->waiting, session, &offcpu->summary,
	                    session->style.format == SIFT_FORMAT_TEXT);
	if (session->style.format == SIFT_FORMAT_TEXT) {
		sift_put_string(w, sift_summary_has(&offcpu->summary, SIFT_WAITS_BY_STACK) ? "" : "\n");
		sift_waits_put_footnotes(w, offcpu->waiting.waits.source, &offcpu->summary.total.sums);
	}
	return 0;
}

static int run(struct sift_session *session)
{
	struct offcpu offcpu = { .session = session };
	int rc = -1;

	if (parse_options(&offcpu) == 0 && open_waits(&offcpu) == 0 && take_waits(&offcpu) == 0 &&
	    sift_require_tids(session, &offcpu.waiting.sched, false) == 0 &&
	    sift_wait_summary_finish(&offcpu.summary, &session->filter, &session->err) == 0)
		rc = show(&offcpu);
	/* The rows that text holds back refer to `shown`. */
	sift_session_text(session);
	sift_tree_free(&offcpu.tree);
	sift_longest_free(&offcpu.longest);
	sift_longest_free(&offcpu.hangs);
	sift_wait_summary_free(&offcpu.summary);
	return sift_waiting_close(&offcpu.waiting, session, rc);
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
	                            "sum by any of task (the default), stack, state, waker and cgroup" },
	                          { "list", 0, NULL, "show single waits, longest first" },
	                          { "top", 0, "N", "show only the first N" }),
	             sift_wait_options, sift_input_options, sift_filter_options, sift_symbol_options,
	             sift_stack_options, sift_table_options },
	.tables = { &sift_wait_sums_table, &sift_waits_table },
	.hasty = true,
	.run = run,
	.suits = suits,
};
