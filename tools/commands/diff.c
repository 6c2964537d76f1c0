/* `diff`: what changed between profiles? */
#include "decode/analyses/profile.h"
#include "export/profile/diff_text.h"
#include "tools/browser/browser.h"
#include "tools/diff_gate.h"

#define MOST_WEIGHT 1000000

struct options {
	const char *compute;
	struct sift_values sort, fail_above;
	const char *order, *baseline;
	bool baseline_only;
	bool period, tui;
};

struct diff {
	struct sift_session *session;
	const struct options *options;
	struct sift_report report; /* what is asked of each side */
	struct sift_steps steps;
	SIFT_VEC(const char *) names; /* of the sides that have been read */
	struct sift_gate gate;        /* its input is the side being read */
	struct sift_comparison comparison;
	SIFT_VEC(struct sift_pass *) passes; /* which stay open for the browser */
};

static bool parse_weights(struct sift_comparison *comparison, struct sift_text text)
{
	return sift_text_number(&text, 10, &comparison->old_weight) && sift_text_skip(&text, ",") &&
	       sift_text_number(&text, 10, &comparison->new_weight) && !text.len &&
	       sift_max(comparison->old_weight, comparison->new_weight) <= MOST_WEIGHT;
}

/* As in perf, a + may come before the method. */
static int parse_compute(struct diff *diff)
{
	const char *given = diff->options->compute;
	struct sift_text rest = sift_text_of(given ? given + (*given == '+') : "delta-abs");
	int compute = sift_choose("compute", sift_text_split(&rest, ':'), "delta-abs delta ratio wdiff",
	                          &diff->session->err);

	if (compute < 0)
		return -1;
	diff->comparison.compute = compute;
	if (compute == SIFT_WDIFF ? parse_weights(&diff->comparison, rest) : !rest.len)
		return 0;
	return sift_fail(&diff->session->err, SIFT_USAGE,
	                 "--compute takes two whole weights after wdiff, and only there: wdiff:1,2");
}

static int add_sides(struct diff *diff)
{
	const struct options *options = diff->options;
	const struct sift_args *args = &diff->session->args;

	diff->comparison.sides = sift_max(args->operands.len, 2);
	if (args->operands.len == 1 || (args->common.input && !options->baseline) ||
	    (args->operands.len && options->baseline))
		return sift_fail(&diff->session->err, SIFT_USAGE,
		                 "diff takes two or more recordings, the baseline first, and no -i; or else "
		                 "--baseline and -i");
	sift_vec_each(operand, &args->operands)
		if (!sift_inputs_add(&diff->report.inputs, *operand))
			return -1;
	if (args->operands.len)
		return 0;
	if (!(options->baseline ? sift_inputs_add_option(&diff->report.inputs, &options->baseline)
	                        : sift_inputs_add(&diff->report.inputs, "perf.data.old")))
		return -1;
	return sift_inputs_add_option(&diff->report.inputs, &args->common.input) ? 0 : -1;
}

static int configure(struct diff *diff)
{
	struct sift_session *session = diff->session;
	uint64_t order = 1;

	if (add_sides(diff) < 0 ||
	    sift_profile_request_parse(&diff->report.request, session,
	                               &(struct sift_sort_keys){ .columns = &diff->report.request.columns },
	                               &diff->options->sort, "dso,sym") < 0 ||
	    sift_option_number("order", diff->options->order, 0, diff->comparison.sides - 1, &order,
	                       &session->err) < 0 ||
	    sift_diff_gate_parse(&diff->gate, &diff->options->fail_above) < 0)
		return -1;
	diff->comparison.order = order;
	diff->report.request.wanted.later.context = sift_gate_sample_keys(&diff->gate);
	return parse_compute(diff);
}

static int read_one(const void *context, struct sift_pass *pass, void *state SIFT_UNUSED)
{
	const struct diff *diff = context;

	sift_profile_request_filter(&diff->report.request, pass->origin);
	sift_pass_add_profile(pass, &diff->report.request.wanted);
	return sift_pass_run(pass) < 0 ? -1 : sift_require_samples(pass);
}

static int take_one(void *context, struct sift_pass *pass, void *state SIFT_UNUSED)
{
	const struct sift_profile *profile = sift_pass_state(pass, &sift_profile_analysis);
	struct diff *diff = context;

	if (diff->report.is_browsed)
		return sift_vec_push(&diff->passes, pass) ? 0 : sift_no_memory(pass->err);
	/* Ids differ from run to run, and a function may be gone, so either side may have an item. */
	if (diff->gate.limits.len && sift_gate_cover_samples(&diff->gate, pass, profile) < 0)
		return -1;
	if (sift_profile_has_addresses(profile))
		diff->session->file.permissions.audience = SIFT_FOR_READERS;
	return sift_comparison_add(&diff->comparison, diff->names.len, profile, pass->err);
}

static int read_sides(struct diff *diff)
{
	for (struct sift_side *side = diff->report.inputs.sides; side; side = side->next) {
		diff->gate.input = side;
		if (sift_side_read(side, diff) < 0)
			return -1;
		if (!sift_vec_push(&diff->names, side->name))
			return sift_no_memory(&diff->session->err);
	}
	return 0;
}

static void keep_baseline_only(struct sift_comparison *comparison)
{
	size_t kept = 0;

	sift_vec_each(row, &comparison->rows)
		if ((*row)->sides[0].weight.samples)
			comparison->rows.at[kept++] = *row;
	comparison->rows.len = kept;
}

static int show(struct diff *diff)
{
	struct sift_session *session = diff->session;
	const struct sift_comparison *comparison = &diff->comparison;
	struct sift_sink *sink;

	sift_vec_each(event, &comparison->events)
		for (size_t i = 0; i < comparison->sides; i++)
			if (!(*event)->runs[i])
				sift_warn(&session->console, "%s has no samples of %s to compare",
				          diff->names.at[i], (*event)->attr.name);
	if (sift_session_wants_prose(session)) {
		sift_diff_put_text(&(struct sift_diff_text){
			sift_session_text(session), &diff->report.request.columns, comparison, diff->names.at,
			session->style.color, diff->options->period, session->args.common.no_warnings });
		return sift_writer_check(&diff->report.request.columns.scratch, &session->err);
	}
	sink = sift_session_table(session, &sift_diff_table);
	sift_vec_each(row, &comparison->rows)
		for (size_t i = 1; sink && i < comparison->sides; i++)
			if (sift_diff_put(sink, comparison, *row, i, diff->names.at[i], &session->err) < 0)
				return -1;
	return sink ? 0 : -1;
}

static int browse(struct diff *diff)
{
	struct sift_report *report = &diff->report;

	report->is_browsed = report->request.wanted.trees = true;
	diff->steps.takes_all = false;
	if (sift_browser_prepare(report) < 0 || read_sides(diff) < 0)
		return -1;
	return sift_browse(report,
	                   &(struct sift_browsed_diff){ diff->comparison, diff->names.at, diff->passes.at,
	                                                diff->options->baseline_only });
}

/* Unlike report, it opens the browser only on request: perf has none for it. Returns 1, 0 or -1. */
static int wants_browser(const struct diff *diff)
{
	if (diff->options->tui && (diff->session->has_many || diff->options->fail_above.all.len))
		return sift_fail(&diff->session->err, SIFT_USAGE,
		                 "--tui takes one recording for each side, and no --fail-above");
	return diff->options->tui ? sift_browser_is_wanted(diff->session, true, false) : 0;
}

static int answer(struct diff *diff)
{
	int browses = configure(diff) < 0 ? -1 : wants_browser(diff);

	if (browses)
		return browses < 0 ? -1 : browse(diff);
	if (read_sides(diff) < 0)
		return -1;
	sift_comparison_finish(&diff->comparison);
	if (diff->options->baseline_only)
		keep_baseline_only(&diff->comparison);
	if (sift_diff_gate_check(&diff->gate, &diff->comparison, &diff->report.request.columns,
	                         diff->names.at) < 0)
		return -1;
	return show(diff);
}

static int run(struct sift_session *session)
{
	struct diff diff = { session,
		             session->args.own,
		             { session, .inputs = { session, .steps = &diff.steps } },
		             .steps = { .read = read_one, .take = take_one, .takes_all = true },
		             .gate = { session, .noun = "sample" },
		             .comparison = { .old_weight = 1, .new_weight = 1 } };
	int rc = sift_inputs_close(&diff.report.inputs, answer(&diff));

	sift_vec_free(&diff.names);
	sift_vec_free(&diff.passes);
	sift_gate_free(&diff.gate);
	sift_profile_request_free(&diff.report.request);
	sift_comparison_free(&diff.comparison);
	return rc;
}

const struct sift_command sift_diff_command = {
	.name = "diff",
	.summary = "what changed from one profile to others, and what is only noise",
	.operands = "[BASELINE OTHER...]",
	.example = "-c ratio before.data after.data",
	.options = { SIFT_OPTIONS(
			     { "compute", 'c', "METHOD",
	                       "delta-abs (the default), delta, ratio or wdiff:W1,W2", SIFT_OWN(compute) },
			     { "sort", 's', "KEYS", "what to compare by, as in report (default dso,sym)",
	                       SIFT_OWN(sort) },
			     { "order", 'o', "N",
	                       "sort by the change in recording N (default 1), or with 0 by the baseline",
	                       SIFT_OWN(order) },
			     { "baseline-only", 'b', NULL, "leave out entries that are not in the baseline",
	                       SIFT_OWN(baseline_only) },
			     { "period", 'p', NULL, "show the periods too", SIFT_OWN(period) },
			     { "tui", 0, NULL, "open the browser", SIFT_OWN(tui) },
			     { "comms", 'C', "LIST", "only tasks with these names", SIFT_COMMON(comms) },
			     { "fail-above", 0, "LIMITS",
	                       "exit with 4 if a significant change is past ratio:+20%, delta:+2% or "
	                       "total:+5%",
	                       SIFT_OWN(fail_above) },
			     { "baseline", 0, "FILES",
	                       "the runs of the baseline, in place of the first operand",
	                       SIFT_OWN(baseline) },
			     { "input", 'i', "FILES", "with --baseline, the runs to compare with it",
	                       SIFT_COMMON(input) }),
	             sift_profile_options, sift_input_options, sift_filter_options, sift_symbol_options,
	             sift_table_options },
	.tables = { &sift_diff_table },
	.run = run,
};
