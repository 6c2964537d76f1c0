/* `report`: where did the CPU time go? */
#include "decode/analyses/profile.h"
#include "decode/pt/config.h"
#include "export/profile/report_text.h"
#include "tools/itrace.h"
#include "tools/sort_keys.h"

#define TREE_PERCENT 0.5

struct options {
	struct sift_values sort;
	enum sift_toggle children;
	struct sift_values call_graph;
	bool inverted;
	bool show_nr_samples;
	const char *percent_limit;
	enum sift_toggle branch_stack;
};

struct report {
	struct sift_session *session;
	struct sift_pass pass;
	struct sift_profile_options wanted;
	struct sift_profile *profile;
	struct sift_key_columns columns;
	struct sift_call_tree tree;
	struct sift_sink *sink; /* NULL for perf's text */
	double percent_limit;
	enum sift_toggle callers_first;
};

static int parse_percent(struct sift_text text, const char *option, double *percent, struct sift_error *err)
{
	uint64_t billionths;

	text.len -= text.len && text.at[text.len - 1] == '%';
	if (!sift_parse_decimal(text, SIFT_SECOND, &billionths) || billionths > 100 * SIFT_SECOND)
		return sift_fail(err, SIFT_USAGE, "--%s takes a percentage from 0 to 100, not '%.*s'", option,
		                 SIFT_TEXT_ARGS(text));
	*percent = billionths / 1e9;
	return 0;
}

/* As in perf, the words of -g may come in any order. */
static int parse_call_graph(struct report *report)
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
			if (!numbers++ &&
			    parse_percent(item, "call-graph", &report->wanted.tree_percent, err) < 0)
				return -1;
			continue;
		}
		word = sift_choose("call-graph", item, "none caller callee graph function percent", err);
		if (word < 0)
			return -1;
		report->wanted.trees &= word != NONE;
		if (word == CALLER || word == CALLEE)
			report->callers_first = word == CALLER ? SIFT_ON : SIFT_OFF;
	}
	return 0;
}

static bool is_about_branches(const struct sift_origin *origin)
{
	const struct sift_header *header = &origin->recording->header;

	return header->features[SIFT_FEATURE_BRANCH_STACK].present ||
	       (origin->decodes_trace && origin->itrace.branch_stack_size && sift_has_trace(header));
}

static int configure(struct report *report)
{
	const struct options *options = report->session->args.own;
	struct sift_session *session = report->session;
	struct sift_profile_options *wanted = &report->wanted;
	const char *limit = options->percent_limit;

	if (limit &&
	    parse_percent(sift_text_of(limit), "percent-limit", &report->percent_limit, &session->err) < 0)
		return -1;
	wanted->of_branches = report->columns.of_branches =
		sift_toggled(options->branch_stack,
	                     session->table == &sift_branch_profile_table ||
	                             (!session->args.common.table && is_about_branches(report->pass.origin)));
	wanted->children = sift_toggled(options->children, true);
	wanted->trees = sift_session_wants_prose(session) || session->table == &sift_call_tree_table;
	wanted->tree_percent = limit ? report->percent_limit : TREE_PERCENT;
	if (sift_sort_keys_parse(&report->columns, &wanted->by, &options->sort,
	                         wanted->of_branches ? "comm,dso_from,symbol_from,symbol_to,cycles"
	                                             : "comm,dso,sym",
	                         &session->err) < 0)
		return -1;
	return parse_call_graph(report);
}

/* Only once the pass has started does the header list the events that are made of a hardware trace. */
static int check_input(const struct report *report)
{
	const struct sift_header *header = report->pass.header;
	struct sift_error *err = &report->session->err;
	bool of_branches = report->wanted.of_branches;

	if (of_branches && !sift_header_any_event(header, sift_attr_has_branches))
		return sift_fail(err, SIFT_WRONG_INPUT, "%s has no branch stacks; %s", header->name,
		                 sift_has_trace(header)
		                         ? "take them from its trace with --itrace=L, or --itrace=il"
		                         : "record with `perfsift record -b`");
	if (report->session->table == &sift_call_tree_table &&
	    (of_branches || !sift_header_any_event(header, sift_attr_has_stacks)))
		return sift_fail(err, SIFT_WRONG_INPUT,
		                 "%s has no stacks to make a tree of; record with `perfsift record -g`",
		                 header->name);
	return 0;
}

static int show_section(struct report *report, struct sift_entry *const *entries, size_t count)
{
	const struct options *options = report->session->args.own;
	struct sift_session *session = report->session;
	struct sift_report_text text = { &session->out, &report->columns, report->profile,
		                         session->style.color, options->show_nr_samples };
	bool callers_first =
		sift_toggled(report->callers_first, report->profile->options.children || options->inverted);
	int rc = 0;

	if (!report->sink)
		sift_report_put_heading(&text, entries, count);
	for (size_t i = 0; i < count && !rc; i++) {
		if (!sift_call_tree_grow(&report->tree, report->profile, entries[i], callers_first))
			return sift_no_memory(&session->err);
		if (!report->sink)
			sift_report_put_entry(&text, entries[i], &report->tree);
		else if (session->table == &sift_call_tree_table)
			rc = sift_call_tree_put(report->sink, report->profile, entries[i], i + 1,
			                        &report->tree, &session->err);
		else
			rc = sift_profile_put(report->sink, report->profile, entries[i], i + 1,
			                      &session->err);
	}
	return rc < 0 ? -1 : sift_writer_check(&report->columns.scratch, &session->err);
}

static int show(struct report *report)
{
	struct sift_session *session = report->session;
	const struct sift_profile *profile = report->profile;
	struct sift_entry *const *entries = profile->entries.at;
	const char *separator = "";

	if (sift_resolver_kernel_hidden(report->pass.stack.resolver))
		sift_warn(&session->console,
		          "kptr_restrict hid the kernel's addresses from the recorder, so kernel samples "
		          "have no symbols; record as root, or after `sysctl kernel.kptr_restrict=0`");
	if (session->table != &sift_call_tree_table)
		session->table =
			profile->options.of_branches ? &sift_branch_profile_table : &sift_profile_table;
	if (!sift_session_wants_prose(session) &&
	    !(report->sink = sift_session_table(session, session->table)))
		return -1;
	for (size_t first = 0, end = 0; first < profile->entries.len; first = end) {
		size_t shown = 0;

		for (; end < profile->entries.len &&
		       entries[end]->context->attr == entries[first]->context->attr;
		     end++)
			shown += sift_profile_percent(profile, entries[end],
			                              sift_entry_weight(profile, entries[end]).period) >=
			         report->percent_limit;
		if (!shown)
			continue;
		if (!report->sink)
			sift_put_string(sift_session_text(session), separator);
		separator = "\n";
		if (show_section(report, entries + first, shown) < 0)
			return -1;
	}
	return 0;
}

static int read_profile(struct report *report)
{
	struct sift_pass *pass = &report->pass;

	if (sift_origin_open(pass->origin, pass->err) < 0 || configure(report) < 0)
		return -1;
	sift_pass_add(pass, &sift_profile_analysis, &report->wanted);
	if (sift_pass_start(pass) < 0 || check_input(report) < 0 ||
	    sift_pass_advance(pass, SIFT_TO_THE_END) < 0)
		return -1;
	report->profile = sift_pass_state(pass, &sift_profile_analysis);
	if (sift_profile_has_addresses(report->profile))
		report->session->file.permissions.audience = SIFT_FOR_READERS;
	return sift_require_samples(pass);
}

static int run(struct sift_session *session)
{
	struct report report = { session,
		                 .pass = { sift_profile_origin(session, NULL), .err = &session->err } };
	int rc;

	if (!report.pass.origin)
		return -1;
	rc = read_profile(&report) < 0 ? -1 : show(&report);
	sift_call_tree_free(&report.tree);
	sift_key_columns_free(&report.columns);
	return sift_pass_close(&report.pass, rc);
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
			     { "stdio", 0, NULL, "accepted for perf's sake: there is no other interface",
	                       SIFT_NOWHERE }),
	             sift_input_options, sift_filter_options, sift_symbol_options, sift_itrace_options,
	             sift_stack_options, sift_table_options },
	.tables = { &sift_profile_table, &sift_call_tree_table, &sift_branch_profile_table },
	.options_size = sizeof(struct options),
	.run = run,
	.suits = suits,
};
