/* `report`: where did the time go? */
#include "tools/profile/report.h"

#include "decode/analyses/profile.h"
#include "decode/pt/config.h"
#include "export/profile/report_text.h"
#include "sched/review.h"
#include "tools/banner.h"
#include "tools/browser/browser.h"
#include "tools/itrace.h"

#define TREE_PERCENT 0.5
#define BRANCH_KEYS "comm,dso_from,symbol_from,symbol_to,cycles"
#define MEMORY_KEYS "local_weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked,local_ins_lat"

struct options {
	struct sift_values sort;
	const char *fields, *by;
	enum sift_toggle children;
	struct sift_values call_graph;
	bool inverted;
	bool show_nr_samples, show_total_period;
	const char *percent_limit;
	enum sift_toggle branch_stack;
	bool mem_mode, latency, off_cpu, wall;
	struct sift_values parallelism;
	bool hierarchy, header, header_only;
	enum sift_toggle group;
	const char *group_sort_idx, *event;
	bool tui, stdio;
};

/* As in perf, the words of -g may come in any order. */
static int parse_call_graph(struct sift_report *report)
{
	const struct options *options = report->session->args.own;
	enum {
		NONE,
		CALLER,
		CALLEE
	};
	struct sift_items items = { .values = &options->call_graph };
	struct sift_error *err = &report->session->err;
	unsigned numbers = 0;

	for (struct sift_text item; sift_items_next(&items, &item);) {
		int word;

		if (!item.len)
			continue;
		if (sift_is_digit(*item.at) || *item.at == '.') {
			/* A second number is perf's limit on how many branches to print. */
			if (!numbers++ && sift_parse_percent(item, "call-graph",
			                                     &report->request.wanted.tree_percent, err) < 0)
				return -1;
			continue;
		}
		word = sift_choose("call-graph", item, "none caller callee graph function percent", err);
		if (word < 0) {
			sift_error_append(err, "; for flat or folded stacks use `perfsift flamegraph`, and "
			                       "for periods and counts --table tree");
			return -1;
		}
		report->request.wanted.trees &= word != NONE;
		if (word == CALLER || word == CALLEE)
			report->callers_first = word == CALLER ? SIFT_ON : SIFT_OFF;
	}
	return 0;
}

static bool is_about_branches(const struct sift_origin *origin)
{
	const struct sift_header *header = origin->recording ? &origin->recording->header : NULL;

	return header &&
	       (header->features[SIFT_FEATURE_BRANCH_STACK].present ||
	        (origin->decodes_trace && origin->itrace.branch_stack_size && sift_has_trace(header)));
}

static int choose_kind(struct sift_report *report, const struct sift_origin *origin)
{
	const struct options *options = report->session->args.own;
	struct sift_profile_options *wanted = &report->request.wanted;
	struct sift_session *session = report->session;
	const struct sift_common_options *common = &session->args.common;

	wanted->of_memory = options->mem_mode || session->table == &sift_memory_profile_table;
	wanted->of_branches = report->request.columns.of_branches = sift_toggled(
		options->branch_stack, session->table == &sift_branch_profile_table ||
					       (!common->table && !wanted->of_memory && !report->of_waits &&
	                                        !options->latency && is_about_branches(origin)));
	if (wanted->of_memory + wanted->of_branches + options->latency + options->off_cpu + options->wall > 1)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "-b, --mem-mode, --latency, --off-cpu and --wall each weigh something else; "
		                 "choose one");
	if (!report->of_waits && (common->wait_states.all.len || common->least_wait))
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--states and --min choose waits; add --off-cpu or --wall");
	wanted->children = sift_toggled(options->children, !options->hierarchy) && !wanted->of_memory;
	wanted->trees = sift_session_wants_prose(session) || session->table == &sift_call_tree_table;
	return sift_wait_options_parse(&report->waits, common, &session->err);
}

/* As in perf, --fields takes the place of the usual columns, unless it begins with a +. */
static int choose_columns(struct sift_report *report)
{
	const struct options *options = report->session->args.own;
	struct sift_profile_request *request = &report->request;
	struct sift_sort_keys keys = { &request->columns, request->wanted.of_memory, .of_report = true };
	const char *usual = keys.of_memory                ? MEMORY_KEYS
	                    : request->wanted.of_branches ? BRANCH_KEYS
	                                                  : "comm,dso,sym";
	bool replaces = options->fields && *options->fields != '+';
	struct sift_error *err = &report->session->err;

	if ((options->fields && !replaces && !options->sort.all.len &&
	     sift_sort_keys_add(&keys, "sort", sift_text_of(usual), err) < 0) ||
	    (options->fields &&
	     sift_sort_keys_add(&keys, "fields", sift_text_of(options->fields), err) < 0) ||
	    sift_profile_request_parse(request, report->session, &keys, &options->sort, usual) < 0)
		return -1;
	request->wanted.of_latency = options->latency || keys.names_latency;
	/* Where there is no latency, "overhead" is the only share. */
	if (!request->wanted.of_latency && keys.figures & 1U << SIFT_FIGURE_CPU)
		keys.figures |= 1U << SIFT_FIGURE_SELF;
	report->figures = keys.figures | (replaces ? 0 : SIFT_SHARE_FIGURES) |
	                  options->show_nr_samples << SIFT_FIGURE_SAMPLES |
	                  options->show_total_period << SIFT_FIGURE_PERIOD;
	if (replaces && !(keys.figures & 1U << SIFT_FIGURE_CHILDREN) && options->children != SIFT_ON)
		request->wanted.children = false;
	return sift_ids_parse(&request->wanted.focus.parallelism, &options->parallelism, "parallelism", err);
}

static int choose_layout(struct sift_report *report)
{
	const struct options *options = report->session->args.own;
	struct sift_session *session = report->session;
	struct sift_outline *outline = &report->outline;
	const char *limit = options->percent_limit;
	uint64_t member = 0;

	if ((limit && sift_parse_percent(sift_text_of(limit), "percent-limit", &outline->percent_limit,
	                                 &session->err) < 0) ||
	    sift_option_number("group-sort-idx", options->group_sort_idx, 0, UINT16_MAX, &member,
	                       &session->err) < 0)
		return -1;
	report->request.wanted.tree_percent = limit ? outline->percent_limit : TREE_PERCENT;
	report->callers_first = options->inverted ? SIFT_ON : SIFT_UNSAID;
	outline->joins_groups = sift_toggled(options->group, options->group_sort_idx);
	outline->sorting_member = member;
	outline->levels = report->request.columns.keys;
	outline->level_count = options->hierarchy ? report->request.columns.count : 0;
	if (!sift_session_wants_prose(session) &&
	    (options->hierarchy || outline->joins_groups || options->header || options->header_only))
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--hierarchy, --group and --header lay out text; a table has a row for each "
		                 "entry and event");
	if (session->has_many && (outline->joins_groups || options->header || options->header_only))
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--group and --header go by the header of one recording, so they cannot go "
		                 "with many");
	if (options->hierarchy &&
	    (options->children == SIFT_ON || outline->joins_groups || session->args.common.separator))
		return sift_fail(
			&session->err, SIFT_USAGE,
			"--hierarchy divides self time, so it cannot go with --children, --group or -t");
	return parse_call_graph(report);
}

static int check_keys(const struct sift_report *report)
{
	const struct sift_profile_options *wanted = &report->request.wanted;
	struct sift_session *session = report->session;
	bool of_samples = !report->of_waits && !wanted->of_branches && !wanted->of_memory;

	if (!of_samples &&
	    (wanted->of_latency || wanted->focus.parallelism.len || wanted->by.context & SIFT_BY_PARALLELISM))
		return sift_fail(&session->err, SIFT_USAGE,
		                 "latency and parallelism are for plain samples only");
	if (report->of_waits && wanted->by.site & SIFT_BY_SRCLINE)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "waits are kept by function, so they cannot be sorted by srcline");
	if (report->of_waits && wanted->tasks && sift_filter_picks_tasks(&session->filter))
		return sift_fail(
			&session->err, SIFT_USAGE,
			"the choice of tasks decides which waits count, so their shares cannot be absolute");
	return 0;
}

static bool has_accesses(const struct sift_attr *attr)
{
	return attr->sample_type & (SIFT_SAMPLE_ADDR | SIFT_SAMPLE_DATA_SRC);
}

/* Only once the pass has started does the header list the events that are made of a hardware trace. */
static int check_input(const struct sift_report *report, const struct sift_pass *pass)
{
	const struct sift_profile_options *wanted = &report->request.wanted;
	const struct sift_header *header = pass->header;
	struct sift_error *err = pass->err;

	if (wanted->of_branches && !sift_header_any_event(header, sift_attr_has_branches))
		return sift_fail(err, SIFT_WRONG_INPUT, "%s has no branch stacks; %s", header->name,
		                 sift_has_trace(header)
		                         ? "take them from its trace with --itrace=L, or --itrace=il"
		                         : "record with `perfsift record -b`");
	if (wanted->of_memory && !sift_header_any_event(header, has_accesses))
		return sift_fail(err, SIFT_WRONG_INPUT,
		                 "%s has no memory accesses; record with `perf mem record`, or with -d",
		                 header->name);
	if ((report->session->table == &sift_call_tree_table || wanted->by.context & SIFT_BY_PARENT ||
	     wanted->focus.needs_parent) &&
	    (wanted->of_branches || !sift_header_any_event(header, sift_attr_has_stacks)))
		return sift_fail(err, SIFT_WRONG_INPUT,
		                 "%s has no stacks to find callers in; record with `perfsift record -g`",
		                 header->name);
	return 0;
}

static int prepare(void *context, struct sift_origin *origin)
{
	struct sift_report *report = context;
	struct sift_session *session = report->session;
	struct sift_profile_options *wanted = &report->request.wanted;

	if ((!session->has_many && sift_origin_open(origin, &session->err) < 0) ||
	    choose_kind(report, origin) < 0 || choose_columns(report) < 0 || choose_layout(report) < 0 ||
	    check_keys(report) < 0 || (report->is_browsed && sift_browser_prepare(report) < 0))
		return -1;
	if (wanted->by.context & (SIFT_BY_PID | SIFT_BY_TID) ||
	    wanted->by.access & (SIFT_BY_CACHE_LINE | SIFT_BY_PHYSICAL_ADDRESS))
		sift_inputs_keep_apart(&report->inputs);
	wanted->is_part = session->has_many;
	if (!report->of_waits)
		sift_profile_request_filter(&report->request, origin);
	return 0;
}

static int read_one(const void *context, struct sift_pass *pass, void *state)
{
	const struct sift_report *report = context;
	const struct options *options = report->session->args.own;
	struct sift_wait_profile *waits = state;

	if (options->header_only)
		return 0;
	if (report->of_waits) {
		*waits = (struct sift_wait_profile){ report->request.wanted, report->waits,
			                             .is_wall = options->wall,
			                             .on_cpu.event = options->event };
		sift_pass_add_wait_profile(pass, waits);
	} else {
		sift_pass_add_profile(pass, &report->request.wanted);
	}
	if (sift_pass_start(pass) < 0 || check_input(report, pass) < 0 ||
	    sift_pass_advance(pass, SIFT_TO_THE_END) < 0)
		return -1;
	if (sift_resolver_kernel_hidden(pass->stack.resolver))
		sift_pass_warn(
			pass, "kptr_restrict hid the kernel's addresses from the recorder, so kernel samples "
			      "have no symbols; record as root, or after `sysctl kernel.kptr_restrict=0`");
	return report->of_waits ? sift_require_tids(pass, report->session->has_many)
	                        : sift_require_samples(pass);
}

static int take_one(void *context, struct sift_pass *pass, void *state)
{
	struct sift_report *report = context;
	struct sift_wait_profile *waits = state;
	struct sift_profile *profile =
		report->of_waits ? &waits->profile : sift_pass_state(pass, &sift_profile_analysis);

	if (report->session->has_many) {
		sift_profile_merge(&report->merged, profile, &report->inputs.pool);
		report->profile = &report->merged.profile;
	} else {
		report->pass = pass;
		report->profile = profile;
	}
	return 0;
}

static int put_rows(struct sift_report *report, struct sift_sink *sink)
{
	struct sift_error *err = &report->session->err;
	struct sift_call_tree tree = { 0 };
	int rc = 0;

	for (size_t i = 0; !rc && i < report->outline.rows.len; i++) {
		const struct sift_entry *entry = report->outline.rows.at[i].entry;

		if (report->session->table != &sift_call_tree_table)
			rc = sift_profile_put(sink, report->profile, entry, i + 1, err);
		else if (sift_call_tree_grow(&tree, report->profile, entry,
		                             sift_report_has_callers_first(report)))
			rc = sift_call_tree_put(sink, report->profile, entry, i + 1, &tree, err);
		else
			rc = sift_no_memory(err);
	}
	sift_call_tree_free(&tree);
	return rc;
}

static const struct sift_table *table_of(const struct sift_report *report)
{
	if (report->session->table == &sift_call_tree_table)
		return &sift_call_tree_table;
	if (report->profile->options.of_memory)
		return &sift_memory_profile_table;
	return report->profile->options.of_branches ? &sift_branch_profile_table : &sift_profile_table;
}

static int show(struct sift_report *report)
{
	struct sift_session *session = report->session;
	struct sift_report_text text = { sift_session_text(session),
		                         &report->request.columns,
		                         report->profile,
		                         report->figures,
		                         sift_report_has_callers_first(report),
		                         session->style.color,
		                         session->args.common.no_warnings };
	struct sift_sink *sink = NULL;
	const char *gap = "";

	if (!sift_session_wants_prose(session) && !(sink = sift_session_table(session, table_of(report))))
		return -1;
	for (size_t event = 0; event < report->profile->events.len; event++) {
		if (!sift_outline_begins_at(&report->outline, event) ||
		    !sift_report_names_event(report, event))
			continue;
		if (sift_outline_make(&report->outline, event, &session->err) < 0)
			return -1;
		if (!report->outline.rows.len)
			continue;
		if (sink)
			sink->tag = report->profile->events.at[event].tag;
		sift_put_string(text.w, gap);
		gap = sink ? "" : "\n";
		if ((sink ? put_rows(report, sink)
		          : sift_report_put(&text, &report->outline, &session->err)) < 0)
			return -1;
	}
	return 0;
}

static int check_event(const struct sift_report *report)
{
	for (size_t event = 0; event < report->profile->events.len; event++)
		if (sift_outline_begins_at(&report->outline, event) && sift_report_names_event(report, event))
			return 0;
	if (!report->event)
		return 0;
	return sift_fail(&report->session->err, SIFT_WRONG_INPUT,
	                 "no %s samples are selected in %s; `perfsift info` lists its events", report->event,
	                 report->inputs.sides->name);
}

static int answer(struct sift_report *report)
{
	const struct options *options = report->session->args.own;
	struct sift_session *session = report->session;
	int browses =
		sift_browser_is_wanted(session, options->tui && !options->header && !options->header_only,
	                               options->stdio || options->header || options->header_only);
	struct sift_side *side;

	report->is_browsed = browses > 0;
	report->event = report->of_waits ? NULL : options->event;
	if (options->event && options->off_cpu)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "-e chooses samples, which only --wall shows beside waits");
	if (browses < 0 || sift_option_by(session, options->by, "", &(int){ 0 }) < 0 ||
	    !(side = sift_inputs_add_option(&report->inputs, &session->args.common.input)) ||
	    sift_side_read(side, report) < 0 ||
	    (session->has_many && sift_merged_profile_finish(&report->merged, &session->err) < 0))
		return -1;
	if ((options->header || options->header_only) &&
	    sift_session_put_banner(session, report->pass->origin->recording, sift_session_text(session)) < 0)
		return -1;
	if (options->header_only)
		return 0;
	report->outline.profile = report->profile;
	if (check_event(report) < 0)
		return -1;
	if (report->is_browsed)
		return sift_browse(report, NULL);
	if (sift_profile_has_addresses(report->profile))
		session->file.permissions.audience = SIFT_FOR_READERS;
	if (session->has_many && sift_session_wants_prose(session) && !session->args.common.no_warnings) {
		sift_put_string(sift_session_text(session), "# ");
		sift_side_put_count(&session->out, side, strlen("Read: "));
	}
	return show(report);
}

static int run(struct sift_session *session)
{
	const struct options *options = session->args.own;
	struct sift_report report = { session, .of_waits = options->off_cpu || options->wall,
		                      .inputs = { session, .steps = &report.steps } };
	int rc;

	report.steps = (struct sift_steps){ report.of_waits ? NULL : sift_profile_origin,
		                            sizeof(struct sift_wait_profile), read_one, take_one,
		                            .prepare = prepare };
	rc = sift_inputs_close(&report.inputs, answer(&report));
	sift_merged_profile_free(&report.merged);
	sift_outline_free(&report.outline);
	sift_profile_request_free(&report.request);
	return rc;
}

static bool suits(const struct sift_header *header)
{
	return header->health->samples;
}

const struct sift_command sift_report_command = {
	.name = "report",
	.summary = "where the time went, by function, with call trees",
	.example = "--no-children --sort dso,sym --percent-limit 1 -i perf.data",
	.options = { SIFT_OPTIONS(
			     { "sort", 's', "KEYS",
	                       "comm, pid (a thread), tgid, cpu, cgroup, dso, sym, srcline (default "
	                       "comm,dso,sym)",
	                       SIFT_OWN(sort) },
			     { "children", 0, NULL,
	                       "count callees' samples too; the default if there are stacks",
	                       SIFT_OWN(children) },
			     { "no-children", 0, NULL, "count only each entry's own samples",
	                       SIFT_OWN(children) },
			     { "call-graph", 'g', "[HOW]",
	                       "none, caller (callers first) or callee, and the least percentage (default "
	                       "0.5)",
	                       SIFT_OWN(call_graph) },
			     { "inverted", 'G', NULL, "the same as -g caller", SIFT_OWN(inverted) },
			     { "show-nr-samples", 'n', NULL, "show the number of samples",
	                       SIFT_OWN(show_nr_samples) },
			     { "percent-limit", 0, "PERCENT", "leave out entries below this share",
	                       SIFT_OWN(percent_limit) },
			     { "branch-stack", 'b', NULL,
	                       "sum sampled branches; the default if they were recorded",
	                       SIFT_OWN(branch_stack) },
			     { "no-branch-stack", 0, NULL, "sum samples even so", SIFT_OWN(branch_stack) },
			     { "fields", 'F', "KEYS",
	                       "the columns: sort keys, overhead, overhead_children, latency, sample, period",
	                       SIFT_OWN(fields) },
			     { "show-total-period", 0, NULL, "show the sum of the periods",
	                       SIFT_OWN(show_total_period) },
			     { "hierarchy", 'H', NULL, "divide each key's entries by the next key",
	                       SIFT_OWN(hierarchy) },
			     { "group", 0, NULL, "show the events of a group side by side", SIFT_OWN(group) },
			     { "no-group", 0, NULL, "give each a section, as is the default",
	                       SIFT_OWN(group) },
			     { "group-sort-idx", 0, "N", "sort a group by its event N, counted from 0",
	                       SIFT_OWN(group_sort_idx) },
			     { "header", 0, NULL, "first describe the recording, in comments",
	                       SIFT_OWN(header) },
			     { "header-only", 0, NULL, "only describe it", SIFT_OWN(header_only) },
			     { "mem-mode", 0, NULL,
	                       "sum memory accesses by their cost, with the keys mem, tlb, symbol_daddr and "
	                       "more",
	                       SIFT_OWN(mem_mode) },
			     { "latency", 0, NULL,
	                       "weigh each sample by the wall-clock time that it stands for",
	                       SIFT_OWN(latency) },
			     { "parallelism", 0, "LIST",
	                       "only samples taken while so many tasks ran, such as 1-2",
	                       SIFT_OWN(parallelism) },
			     { "by", 0, "WHAT",
	                       "with many recordings, a profile for each host or recording, the oddest first",
	                       SIFT_OWN(by) },
			     { "off-cpu", 0, NULL, "sum time off the CPU", SIFT_OWN(off_cpu) },
			     { "wall", 0, NULL, "sum time both on and off the CPU", SIFT_OWN(wall) },
			     { "event", 'e', "NAME", "only this event", SIFT_OWN(event) },
			     { "tui", 0, NULL, "open the browser, as is the default on a terminal",
	                       SIFT_OWN(tui) },
			     { "stdio", 0, NULL, "print text, even on a terminal", SIFT_OWN(stdio) }),
	             sift_profile_options, sift_listing_options, sift_wait_options, sift_many_input_options,
	             sift_input_options, sift_filter_options, sift_symbol_options, sift_itrace_options,
	             sift_stack_options, sift_table_options },
	.tables = { &sift_profile_table, &sift_call_tree_table, &sift_branch_profile_table,
	            &sift_memory_profile_table },
	.run = run,
	.suits = suits,
};
