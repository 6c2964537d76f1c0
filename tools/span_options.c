#include <stdio.h>

#include "tools/gate.h"
#include "tools/spans.h"

#define DEFAULT_LISTED 20
#define MOST_TOP 10000000
/* In the order of enum sift_span_key, up to the period. */
#define KEY_NAMES "name task process comm cgroup cpu stack"

const struct sift_option sift_span_options[] = {
	{ "list", 0, NULL, "show single ones, longest first, with their stacks", SIFT_SPAN_OPTION(list) },
	{ "hist", 0, NULL, "show how their lengths are distributed, as a bar chart", SIFT_SPAN_OPTION(hist) },
	{ "top", 0, "N", "show only the first N (default: all, or 20 with --list)", SIFT_SPAN_OPTION(top) },
	{ "sort", 's', "KEY", "total, count, avg, p50, p99, max, min or name", SIFT_SPAN_OPTION(sort) },
	{ "name", 0, "LIST", "only those with these names, or patterns such as '*read*'",
	  SIFT_SPAN_OPTION(names) },
	{ "min", 0, "DURATION", "only those at least this long, such as 10ms", SIFT_SPAN_OPTION(least) },
	{ "baseline", 0, "FILES", "compare with earlier recordings, worst regression first",
	  SIFT_SPAN_OPTION(baseline) },
	{ "fail-above", 0, "LIMITS", SIFT_GATE_HELP, SIFT_SPAN_OPTION(fail_above) },
	{ 0 },
};

static int parse_keys(unsigned *keys, struct sift_session *session, const char *label_keys)
{
	const struct sift_span_arguments *given = session->args.own;
	unsigned chosen = 0;
	char names[256];

	snprintf(names, sizeof names, KEY_NAMES " %s", label_keys);
	sift_vec_each(list, &given->by.all)
		if (sift_choose_by(session, *list, names, &chosen) < 0)
			return -1;
	*keys = (given->by_task ? SIFT_BY(TASK) : 0) | (given->by_name ? SIFT_BY(NAME) : 0);
	for (unsigned key = 0; chosen >> key; key++)
		if (chosen >> key & 1)
			*keys |= 1U << (key + (key >= SIFT_SPANS_BY_PERIOD));
	return 0;
}

static int parse_order(enum sift_span_order *order, const char *option, const char *given,
                       struct sift_error *err)
{
	/* The words of perf kvm stat, perf lock and perf kwork. */
	static const char *const aliases[][2] = {
		{ "sample", "count" },    { "percent_sample", "count" },
		{ "time", "total" },      { "percent_time", "total" },
		{ "max_t", "max" },       { "min_t", "min" },
		{ "mean_t", "avg" },      { "ev_name", "name" },
		{ "contended", "count" }, { "wait_total", "total" },
		{ "wait_max", "max" },    { "wait_min", "min" },
		{ "avg_wait", "avg" },    { "runtime", "total" },
	};
	int choice;

	if (!given)
		return 0;
	for (size_t i = 0; i < SIFT_COUNT(aliases); i++)
		given = strcmp(given, aliases[i][0]) ? given : aliases[i][1];
	if ((choice = sift_option_choice(option, given, "total count avg p50 p99 max min name", err)) < 0)
		return -1;
	*order = choice;
	return 0;
}

static int parse_choice(struct sift_span_choice *choice, unsigned key, const struct sift_values *values,
                        struct sift_error *err)
{
	struct sift_items items = { .values = values };

	choice->key = key;
	for (struct sift_text item; sift_items_next(&items, &item);)
		if (!sift_vec_push(&choice->patterns, sift_text_trim(item)))
			return sift_no_memory(err);
	return 0;
}

/* Where a label has few values, a word must be one of them, and takes its spelling. */
static int check_labels(struct sift_span_choice *choice, const struct sift_span_request *request,
                        struct sift_error *err)
{
	sift_vec_each(pattern, &choice->patterns) {
		int index;

		if (!request->label_values || sift_text_is_pattern(*pattern))
			continue;
		if ((index = sift_choose(request->label_option, *pattern, request->label_values, err)) < 0)
			return -1;
		for (struct sift_text values = sift_text_of(request->label_values); index >= 0; index--)
			*pattern = sift_text_split(&values, ' ');
	}
	return 0;
}

static int choose_table(enum sift_span_table *table, struct sift_session *session,
                        const struct sift_span_family *family)
{
	const struct sift_span_arguments *given = session->args.own;
	enum sift_span_table named = session->table - family->tables;

	*table = given->list ? SIFT_SPAN_LIST : given->hist ? SIFT_SPAN_BUCKETS : named;
	if ((given->list && given->hist) || (session->args.common.table && named != *table))
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--list, --hist and --table each choose what to show; give one");
	return 0;
}

int sift_span_options_parse(struct sift_span_options *options, enum sift_span_table *table, uint64_t *top,
                            struct sift_session *session, const struct sift_span_request *request)
{
	const struct sift_span_arguments *given = session->args.own;
	bool has_periods = session->periods.length_ns;
	struct sift_error *err = &session->err;
	bool is_plain;

	*options = (struct sift_span_options){ .order = request->order, .own = request->own };
	if (choose_table(table, session, request->family) < 0)
		return -1;
	*top = *table == SIFT_SPAN_LIST ? DEFAULT_LISTED : UINT64_MAX;
	if (parse_keys(&options->keys, session, request->label_keys) < 0 ||
	    parse_order(&options->order, request->sort_option ? request->sort_option : "sort", given->sort,
	                err) < 0 ||
	    sift_option_number("top", given->top, 1, MOST_TOP, top, err) < 0 ||
	    sift_option_duration("min", given->least, &options->least_ns, err) < 0 ||
	    parse_choice(&options->choices[0], SIFT_SPANS_BY_NAME, &given->names, err) < 0 ||
	    parse_choice(&options->choices[1], SIFT_SPANS_BY_LABEL + request->chosen_label, &given->labels,
	                 err) < 0 ||
	    check_labels(&options->choices[1], request, err) < 0)
		return -1;
	if (*table == SIFT_SPAN_LIST && (options->keys || session->apart || has_periods || given->sort))
		return sift_fail(err, SIFT_USAGE,
		                 "--list shows single ones, longest first, so it cannot go with --by, --sort "
		                 "or --interval");
	if (given->baseline && (*table != SIFT_SPAN_SUMS || has_periods))
		return sift_fail(
			err, SIFT_USAGE,
			"--baseline compares whole sums, so it cannot go with --list, --hist or --interval");
	if (given->baseline &&
	    (options->keys & (SIFT_BY(TASK) | SIFT_BY(PROCESS)) || session->apart == SIFT_EACH_RECORDING))
		return sift_fail(err, SIFT_USAGE,
		                 "tids and recordings differ from run to run, so with --baseline use --by "
		                 "comm or --by host");
	is_plain = *table == SIFT_SPAN_SUMS && !options->keys && !has_periods && !session->apart;
	options->listed = *table == SIFT_SPAN_LIST ? *top : 0;
	options->wants_buckets = *table == SIFT_SPAN_BUCKETS;
	options->wants_aside = is_plain && !given->baseline && sift_session_wants_prose(session);
	if (is_plain)
		options->keys = SIFT_BY(NAME) | request->family->name_keys;
	options->keys |= has_periods ? SIFT_BY(PERIOD) : 0;
	return 0;
}
