/* `pt calls`: how often was each function called, and how long did it take? */
#include "export/tables/pt.h"
#include "tools/itrace.h"

/* Greatest first. Without times, instructions stand in for them. */
static int compare(const void *left, const void *right, uint64_t (*key)(const struct sift_function *function))
{
	const struct sift_function *a = *(struct sift_function *const *)left,
				   *b = *(struct sift_function *const *)right;
	int rc = sift_compare(key(b), key(a));

	rc = rc ? rc : sift_compare(b->instructions, a->instructions);
	return rc ? rc : sift_compare(a->index, b->index);
}

#define ORDER_BY(member)                                                  \
	static uint64_t member##_of(const struct sift_function *function) \
	{                                                                 \
		return function->member;                                  \
	}                                                                 \
	static int by_##member(const void *left, const void *right)       \
	{                                                                 \
		return compare(left, right, member##_of);                 \
	}

ORDER_BY(total_ns)
ORDER_BY(self_ns)
ORDER_BY(calls)
ORDER_BY(instructions)

#define SORT_KEYS "total self calls instructions"
static int (*const orders[])(const void *, const void *) = { by_total_ns, by_self_ns, by_calls,
	                                                     by_instructions };

static int follow(struct sift_sampler *sampler, struct sift_functions *functions, struct sift_error *err)
{
	int rc;

	while ((rc = sift_sampler_next(sampler, err)) > 0) {
		const struct sift_pt_item *item = sift_synth_item(sampler->synth);

		if (item->kind == SIFT_PT_BRANCHES &&
		    sift_functions_feed(functions, item, sampler->hit.traced.resumes, err) < 0)
			return -1;
	}
	sift_functions_finish(functions);
	return rc;
}

static int show(struct sift_session *session, const struct sift_functions *functions, bool timed)
{
	struct sift_sink *sink = sift_session_table(session, &sift_pt_functions_table);

	if (!sink)
		return -1;
	sift_vec_each(each, &functions->all) {
		const struct sift_function *function = *each;

		if ((function->calls || function->instructions || function->total_ns) &&
		    sift_function_put(sink, function, timed, &session->err) < 0)
			return -1;
	}
	return 0;
}

static int run(struct sift_session *session)
{
	struct sift_profiling profiling = { 0 };
	struct sift_functions functions = { .filter = &session->filter };
	int order = sift_arg_choice(&session->args, "sort", SORT_KEYS, &session->err);
	int rc = order < 0 ? -1 : sift_itrace_open_items(&profiling, session, true);

	functions.resolver = profiling.sampler.resolver;
	if (!rc)
		rc = follow(&profiling.sampler, &functions, &session->err);
	if (!rc) {
		sift_vec_sort(&functions.all, orders[order]);
		rc = show(session, &functions, sift_synth_config(profiling.sampler.synth)->timed);
	}
	sift_functions_free(&functions);
	return sift_profiling_close(&profiling, session, rc);
}

const struct sift_command sift_pt_calls_command = {
	.name = "pt calls",
	.summary = "each function's exact calls and time, from Intel PT",
	.example = "--sort self -i perf.data",
	.options = { SIFT_OPTIONS({ "sort", 's', "KEY", "total (the default), self, calls or instructions" }),
	             sift_input_options, sift_filter_options, sift_symbol_options, sift_table_options },
	.tables = { &sift_pt_functions_table },
	.run = run,
	.suits = sift_has_trace,
};
