/* `diff`: what changed between profiles? */
#include "decode/analyses/profile.h"
#include "export/profile/diff_text.h"
#include "tools/profile/request.h"

#define MOST_WEIGHT 1000000

struct options {
	const char *compute;
	struct sift_values sort;
	const char *order;
	bool baseline_only;
	bool period;
};

struct diff {
	struct sift_session *session;
	const char *const *files;
	struct sift_comparison comparison;
	struct sift_profile_request request;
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
	const struct options *options = diff->session->args.own;
	const char *given = options->compute;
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

static int configure(struct diff *diff)
{
	const struct options *options = diff->session->args.own;
	static const char *const usual_files[] = { "perf.data.old", "perf.data" };
	struct sift_session *session = diff->session;
	const struct sift_args *args = &session->args;
	uint64_t order = 1;

	if (args->operands.len == 1 || args->common.input)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "diff takes two or more recordings, the baseline first, and no -i");
	diff->files = args->operands.len ? args->operands.at : usual_files;
	diff->comparison.profiles = args->operands.len ? args->operands.len : SIFT_COUNT(usual_files);
	if (sift_profile_request_parse(&diff->request, session,
	                               &(struct sift_sort_keys){ .columns = &diff->request.columns },
	                               &options->sort, "dso,sym") < 0 ||
	    sift_session_check_stdin(session, diff->files, diff->comparison.profiles) < 0 ||
	    sift_option_number("order", options->order, 0, diff->comparison.profiles - 1, &order,
	                       &session->err) < 0)
		return -1;
	diff->comparison.order = order;
	return parse_compute(diff);
}

static int compare(struct diff *diff, size_t index, struct sift_pass *pass)
{
	const struct sift_profile *profile = sift_pass_state(pass, &sift_profile_analysis);

	if (sift_require_samples(pass) < 0)
		return -1;
	if (sift_profile_has_addresses(profile))
		diff->session->file.permissions.audience = SIFT_FOR_READERS;
	return sift_comparison_add(&diff->comparison, index, profile, pass->err);
}

static int add_file(struct diff *diff, size_t index)
{
	struct sift_pass pass = { sift_session_origin(diff->session, diff->files[index]),
		                  .err = &diff->session->err };

	if (!pass.origin)
		return -1;
	sift_profile_request_filter(&diff->request, pass.origin);
	sift_pass_add_profile(&pass, &diff->request.wanted);
	return sift_pass_close(&pass, sift_pass_run(&pass) < 0 ? -1 : compare(diff, index, &pass));
}

static void keep_baseline_only(struct sift_comparison *comparison)
{
	size_t kept = 0;

	sift_vec_each(row, &comparison->rows)
		if ((*row)->weights[0].samples)
			comparison->rows.at[kept++] = *row;
	comparison->rows.len = kept;
}

static int show(struct diff *diff)
{
	const struct options *options = diff->session->args.own;
	struct sift_session *session = diff->session;
	const struct sift_comparison *comparison = &diff->comparison;
	struct sift_sink *sink;

	sift_vec_each(event, &comparison->events)
		for (size_t i = 0; i < comparison->profiles; i++)
			if (!(*event)->totals[i].samples)
				sift_warn(&session->console, "%s has no samples of %s to compare",
				          diff->files[i], (*event)->name);
	if (sift_session_wants_prose(session)) {
		sift_diff_put_text(&(struct sift_diff_text){
			sift_session_text(session), &diff->request.columns, comparison, diff->files,
			session->style.color, options->period, session->args.common.no_warnings });
		return sift_writer_check(&diff->request.columns.scratch, &session->err);
	}
	sink = sift_session_table(session, &sift_diff_table);
	sift_vec_each(row, &comparison->rows)
		for (size_t i = 1; sink && i < comparison->profiles; i++)
			if (sift_diff_put(sink, comparison, *row, i, diff->files[i], &session->err) < 0)
				return -1;
	return sink ? 0 : -1;
}

static int run(struct sift_session *session)
{
	const struct options *options = session->args.own;
	struct diff diff = { .session = session, .comparison = { .old_weight = 1, .new_weight = 1 } };
	int rc = configure(&diff);

	for (size_t i = 0; !rc && i < diff.comparison.profiles; i++)
		rc = add_file(&diff, i);
	if (!rc) {
		if (options->baseline_only)
			keep_baseline_only(&diff.comparison);
		sift_comparison_sort(&diff.comparison);
		rc = show(&diff);
	}
	sift_profile_request_free(&diff.request);
	sift_comparison_free(&diff.comparison);
	return rc;
}

const struct sift_command sift_diff_command = {
	.name = "diff",
	.summary = "what changed from one profile to others",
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
			     { "comms", 'C', "LIST", "only tasks with these names", SIFT_COMMON(comms) },
			     { "input", 'i', "FILE", "refused: give the recordings by themselves",
	                       SIFT_COMMON(input) }),
	             sift_profile_options, sift_input_options, sift_filter_options, sift_symbol_options,
	             sift_table_options },
	.tables = { &sift_diff_table },
	.options_size = sizeof(struct options),
	.run = run,
};
