#include "decode/analyses/pt.h"
#include "decode/pt/functions.h"

struct calls {
	struct sift_functions functions;
	enum sift_function_order order;
};

const struct sift_table sift_pt_functions_table = {
	"pt_functions",
	"a function, or all the code of one binary that has no symbol",
	.short_name = "functions",
	SIFT_COLUMNS(SIFT_COLUMN("calls", UINT, "how often it was called, or jumped to at its start",
	                         .title = "Calls"),
	             SIFT_COLUMN("total_ns", UINT, "time from its calls to their returns",
	                         SIFT_SHOWN("Total", DURATION)),
	             SIFT_COLUMN("self_ns", UINT, "time in its own code", SIFT_SHOWN("Self", DURATION)),
	             SIFT_COLUMN("untraced_ns", UINT, "time for which tracing paused in its own code",
	                         SIFT_SHOWN("Untraced", DURATION)),
	             SIFT_COLUMN("instructions", UINT, "that ran in its own code", .title = "Instructions"),
	             SIFT_COLUMN("dso", TEXT, "the binary's file name", .title = "Binary"),
	             SIFT_COLUMN("sym", TEXT, "the function", .title = "Function"), ),
};

static int start(void *state, struct sift_pass *pass, const void *options)
{
	const enum sift_function_order *order = options;
	const char *hindrance = pass->trace ? sift_pt_hindrance(pass->trace->config) : NULL;
	struct calls *calls = state;

	calls->functions = (struct sift_functions){ pass->stack.resolver, .filter = pass->filter };
	calls->order = order ? *order : SIFT_BY_TOTAL_TIME;
	if (hindrance)
		return sift_fail(
			pass->err, SIFT_WRONG_INPUT,
			"%s was recorded with %s, so its calls cannot be followed; record without that",
			pass->header->name, hindrance);
	return 0;
}

static int take_item(void *state, struct sift_pass *pass, const struct sift_pt_item *item, bool resumes)
{
	struct calls *calls = state;

	return item->kind == SIFT_PT_BRANCHES
	               ? sift_functions_feed(&calls->functions, item, resumes, pass->err)
	               : 0;
}

static uint64_t figure(const struct sift_function *function, enum sift_function_order order)
{
	const uint64_t figures[] = {
		[SIFT_BY_TOTAL_TIME] = function->total_ns,
		[SIFT_BY_SELF_TIME] = function->self_ns,
		[SIFT_BY_CALLS] = function->calls,
		[SIFT_BY_INSTRUCTIONS] = function->instructions,
	};

	return figures[order];
}

/* Greatest first. Without times, instructions stand in for them. */
static int compare(const void *left, const void *right, void *context)
{
	const struct sift_function *a = *(struct sift_function *const *)left,
				   *b = *(struct sift_function *const *)right;
	const struct calls *calls = context;
	int rc = sift_compare(figure(b, calls->order), figure(a, calls->order));

	rc = rc ? rc : sift_compare(b->instructions, a->instructions);
	return rc ? rc : sift_compare(a->index, b->index);
}

static int finish(void *state, struct sift_pass *pass SIFT_UNUSED)
{
	struct calls *calls = state;

	sift_functions_finish(&calls->functions);
	sift_vec_sort_r(&calls->functions.sums.all, compare, calls);
	return 0;
}

static int put(void *state, struct sift_pass *pass, struct sift_sink *sink)
{
	const struct calls *calls = state;
	bool timed = pass->trace && pass->trace->config->timed;

	sift_keyed_each(function, const struct sift_function, &calls->functions.sums)
		if ((function->calls || function->instructions || function->total_ns) &&
		    SIFT_ROW(sink, pass->err, sift_uint(function->calls),
		             sift_if(timed, sift_uint(function->total_ns)),
		             sift_if(timed, sift_uint(function->self_ns)),
		             sift_if(timed, sift_uint(function->untraced_ns)),
		             sift_uint(function->instructions),
		             sift_if(function->dso, sift_string(function->dso->short_name)),
		             sift_if(function->symbol, sift_string(function->symbol->name))) < 0)
			return -1;
	return 0;
}

static void free_state(void *state)
{
	struct calls *calls = state;

	sift_functions_free(&calls->functions);
}

const struct sift_analysis sift_pt_functions_analysis = {
	.size = sizeof(struct calls),
	SIFT_TABLES(&sift_pt_functions_table),
	.runs_alone = true,
	.needs_branches = true,
	.require = sift_require_trace,
	.start = start,
	.take_trace_item = take_item,
	.finish = finish,
	.put = put,
	.free = free_state,
};
