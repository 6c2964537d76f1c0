/* What the commands for spans share: their options, and how they show their results. */
#pragma once

#include "decode/spans/spans.h"
#include "tools/inputs.h"

/* As they were given. The last two groups are not every command's. */
struct sift_span_arguments {
	struct sift_values by, names, fail_above;
	bool list, hist;
	const char *top, *sort, *least, *baseline;

	struct sift_values labels; /* patterns for the label that the command chooses by */
	bool by_task, by_name;

	const char *event, *begin, *end, *key;
};

#define SIFT_SPAN_OPTION(member) SIFT_OWN_IN(struct sift_span_arguments, member)

extern const struct sift_option sift_span_options[];

/* clang-format off */
/* The members of a command that has @tables_ and the options that follow. */
#define SIFT_SPAN_COMMAND(tables_, ...) \
	.options = { SIFT_OPTIONS(__VA_ARGS__), sift_span_options, sift_period_options, sift_many_input_options, \
	             sift_input_options, sift_filter_options, sift_symbol_options, sift_stack_options, sift_table_options }, \
	.tables = { &(tables_)[SIFT_SPAN_SUMS], &(tables_)[SIFT_SPAN_LIST], &(tables_)[SIFT_SPAN_BUCKETS] }
/* clang-format on */

struct sift_span_request {
	const struct sift_span_family *family;
	const char *label_keys; /* what --by calls its labels, in order and with spaces between */
	unsigned chosen_label;
	const char *sort_option;                 /* its name, if that is not "sort" */
	enum sift_span_order order;              /* by default */
	const void *own;                         /* the family's options */
	const char *label_option, *label_values; /* if the chosen label has few: its option, and those */
};

/* These return 0 or -1. */

/* Sets *@table to the one that is to be shown. Free the choices' patterns even after a failure. */
int sift_span_options_parse(struct sift_span_options *options, enum sift_span_table *table, uint64_t *top,
                            struct sift_session *session, const struct sift_span_request *request);
/* Does all of such a command. */
int sift_show_spans(struct sift_session *session, struct sift_span_request request);
