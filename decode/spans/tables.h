/* The tables of a family of spans. It adds its own columns to those that all have. */
#pragma once

#include "decode/spans/spans.h"

/* clang-format off */
#define SIFT_SPAN_KEY_COLUMNS(NAME, ...) \
	NAME, __VA_ARGS__, \
	SIFT_COLUMN("comm", TEXT, "the task's name at the time; by process, its main thread's last", .title = "Task"), \
	COLUMN_TID(.title = "TID"), COLUMN_PID(.title = "PID"), COLUMN_TASK_ID(SIFT_HIDDEN), \
	COLUMN_CGROUP(.title = "Cgroup"), SIFT_COLUMN("cpu", INT, "the CPU on which they began", .title = "CPU")
#define SIFT_SPAN_TIMES \
	SIFT_COLUMN("cpu", INT, "the CPU on which it began", .title = "CPU"), \
	SIFT_COLUMN("start_ns", UINT, "when it began", SIFT_SHOWN("Began at", TIME)), \
	SIFT_COLUMN("dur_ns", UINT, "how long it took", SIFT_SHOWN("Took", DURATION))
#define SIFT_SPAN_STACK COLUMN_FRAMES("stack", "where it began, innermost first", .title = "Stack")

/*
 * The initializer of a family's tables. @rows and @sums are their names in SQL, and @what is one span, with its
 * article. NAME, LABELS, FIGURES and TOTALS are columns; the last two are macros with no arguments, whose
 * columns each have a comma after them.
 */
#define SIFT_SPAN_TABLES_OF(rows, sums, what, NAME, LABELS, FIGURES, TOTALS) { \
	[SIFT_SPAN_SUMS] = { sums, "the sums of all that have one name, or agree in the keys of --by; a cell in which they differ is null", .short_name = "sums", SIFT_COLUMNS( \
		SIFT_SPAN_KEY_COLUMNS(NAME, LABELS), \
		SIFT_COLUMN("count", UINT, "how many were measured", .title = "Count"), \
		SIFT_COLUMN("unmeasured", UINT, "how many were not; these are in no other column", .title = "Unmeasured"), \
		SIFT_COLUMN("total_ns", UINT, "the sum of their lengths", SIFT_SHOWN("Total", DURATION)), \
		SIFT_COLUMN("avg_ns", UINT, "the mean, rounded down", SIFT_SHOWN("Average", DURATION)), \
		SIFT_COLUMN("p50_ns", UINT, "the median, within 1%", SIFT_SHOWN("p50", DURATION)), \
		SIFT_COLUMN("p99_ns", UINT, "the 99th percentile, within 1%", SIFT_SHOWN("p99", DURATION)), \
		SIFT_COLUMN("max_ns", UINT, "the longest", SIFT_SHOWN("Max", DURATION)), \
		SIFT_COLUMN("min_ns", UINT, "the shortest", SIFT_HIDDEN), \
		SIFT_COLUMN("max_start_ns", UINT, "when the longest began", SIFT_SHOWN("Max began at", TIME)), \
		SIFT_COLUMN("max_tid", INT, "its thread", .title = "Its TID"), \
		TOTALS() SIFT_SPAN_STACK) }, \
	[SIFT_SPAN_LIST] = { "list", what ", longest first; the same as --list", SIFT_COLUMNS( \
		NAME, SIFT_COLUMN("comm", TEXT, "the task's name at the time", .title = "Task"), \
		COLUMN_TID(.title = "TID"), COLUMN_PID(SIFT_HIDDEN), COLUMN_TASK_ID(SIFT_HIDDEN), \
		SIFT_SPAN_TIMES, COLUMN_CGROUP(SIFT_HIDDEN), LABELS, FIGURES() SIFT_SPAN_STACK) }, \
	[SIFT_SPAN_BUCKETS] = { "buckets", "how many were of about the same length; the same as --hist", SIFT_COLUMNS( \
		SIFT_SPAN_KEY_COLUMNS(NAME, LABELS), \
		SIFT_COLUMN("from_ns", UINT, "the least that the bucket holds", SIFT_SHOWN("From", DURATION)), \
		SIFT_COLUMN("to_ns", UINT, "the most", SIFT_SHOWN("To", DURATION)), \
		SIFT_COLUMN("count", UINT, "how many", .title = "Count")) }, \
	[SIFT_SPAN_ROWS] = { rows, what " that was measured", .is_long = true, \
		.indexes = { { "task", .columns = "task_id, start_ns" } }, SIFT_COLUMNS( \
		NAME, COLUMN_TASK_ID(), COLUMN_TID(), SIFT_SPAN_TIMES, \
		SIFT_COLUMN("call_path_id", UINT, "where it began: a row of call_paths; null if unknown", .needs_symbols = true), \
		LABELS, FIGURES() COLUMN_CGROUP()) }, \
}
/* clang-format on */

/* Of its single spans: the columns of its labels, and then those of its figures. */
const struct sift_column *sift_span_own_columns(const struct sift_span_family *family);
/* The cell of a label, which is text even where its column has numbers. */
struct sift_value sift_span_label_cell(const struct sift_column *column, const char *label);

/* In these, @stack is the cell of that name. They return 0 or -1. */

/* A row of the sums; or, if the group has buckets, the rows of those. */
int sift_span_put_group(struct sift_sink *sink, const struct sift_spans *spans,
                        const struct sift_span_group *group, struct sift_value stack, struct sift_error *err);
int sift_span_put_listed(struct sift_sink *sink, const struct sift_spans *spans,
                         const struct sift_kept_span *kept, struct sift_value stack, struct sift_error *err);
/* To the family's table of SQL. */
int sift_span_put_row(struct sift_spans *spans, const struct sift_span *span, struct sift_error *err);

/* Sets the cells that the sums and the buckets begin with, and returns how many those are. */
size_t sift_span_key_cells(const struct sift_spans *spans, const struct sift_span_group *group,
                           struct sift_value *cells);

#define SIFT_MOST_SPAN_COLUMNS 40
