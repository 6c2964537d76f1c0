/* `pt stats`: how much of an Intel PT trace can be decoded? `pt calls`: how long did each function take? */
#include "decode/analyses/pt.h"

#include "tools/session.h"

/* In the order of enum sift_function_order. */
#define SORT_KEYS "total self calls instructions"

struct options {
	const char *sort;
};

static int show(struct sift_session *session, const struct sift_analysis *analysis, const void *options)
{
	struct sift_pass pass = { sift_session_origin(session, NULL), .err = &session->err };
	bool of_packets = analysis == &sift_pt_packets_analysis;

	if (!pass.origin)
		return -1;
	pass.origin->open.file_order = of_packets;
	pass.origin->decodes_trace = !of_packets;
	sift_pass_add(&pass, analysis, options);
	if (sift_pass_run(&pass) < 0)
		return sift_pass_close(&pass, -1);
	return sift_pass_close(&pass, sift_pass_put(&pass, sift_session_table(session, session->table)));
}

static int run_stats(struct sift_session *session)
{
	if (session->table != &sift_pt_packets_table)
		return show(session, &sift_pt_threads_analysis, NULL);
	if (sift_filter_is_set(&session->filter))
		return sift_fail(&session->err, SIFT_USAGE,
		                 "packets are counted for the whole file; leave out the filters");
	return show(session, &sift_pt_packets_analysis, NULL);
}

const struct sift_command sift_pt_stats_command = {
	.name = "pt stats",
	.summary = "instructions, branches and errors in an Intel PT trace",
	.example = "--table packets -i perf.data",
	.options = { sift_input_options, sift_filter_options, sift_symbol_options, sift_table_options },
	.tables = { &sift_pt_threads_table, &sift_pt_packets_table },
	.run = run_stats,
	.suits = sift_has_trace,
};

static int run_calls(struct sift_session *session)
{
	const struct options *options = session->args.own;
	int key = sift_option_choice("sort", options->sort, SORT_KEYS, &session->err);
	enum sift_function_order order = key;

	return key < 0 ? -1 : show(session, &sift_pt_functions_analysis, &order);
}

const struct sift_command sift_pt_calls_command = {
	.name = "pt calls",
	.summary = "each function's exact calls and time, from Intel PT",
	.example = "--sort self -i perf.data",
	.options = { SIFT_OPTIONS({ "sort", 's', "KEY", "total (the default), self, calls or instructions",
	                            SIFT_OWN(sort) }),
	             sift_input_options, sift_filter_options, sift_symbol_options, sift_table_options },
	.tables = { &sift_pt_functions_table },
	.run = run_calls,
	.suits = sift_has_trace,
};
