/* `pt calls`: how often was each function called, and how long did it take? */
#include "decode/analyses/pt.h"
#include "tools/session.h"

/* In the order of enum sift_function_order. */
#define SORT_KEYS "total self calls instructions"

struct options {
	const char *sort;
};

static int run(struct sift_session *session)
{
	const struct options *options = session->args.own;
	int key = sift_option_choice("sort", options->sort, SORT_KEYS, &session->err);
	struct sift_pass pass = { .err = &session->err };
	enum sift_function_order order = key;

	if (key < 0 || !(pass.origin = sift_session_origin(session, NULL)))
		return -1;
	pass.origin->decodes_trace = true;
	sift_pass_add(&pass, &sift_pt_functions_analysis, &order);
	if (sift_pass_run(&pass) < 0)
		return sift_pass_close(&pass, -1);
	return sift_pass_close(&pass, sift_pass_put(&pass, sift_session_table(session, session->table)));
}

const struct sift_command sift_pt_calls_command = {
	.name = "pt calls",
	.summary = "each function's exact calls and time, from Intel PT",
	.example = "--sort self -i perf.data",
	.options = { SIFT_OPTIONS({ "sort", 's', "KEY", "total (the default), self, calls or instructions",
	                            SIFT_OWN(sort) }),
	             sift_input_options, sift_filter_options, sift_symbol_options, sift_table_options },
	.tables = { &sift_pt_functions_table },
	.options_size = sizeof(struct options),
	.run = run,
	.suits = sift_has_trace,
};
