/*
 * Every result is a table: typed, named columns that are described once, and rows that go to a sink. Text,
 * CSV, JSON and SQLite are all sinks, so a new analysis needs no output code.
 */
#pragma once

#include <assert.h>

#include "decode/pass/tag.h"
#include "reader/base/error.h"
#include "reader/base/value.h"

/* How a person wants to see a value. Only text pays heed. */
enum sift_look {
	SIFT_LOOK_PLAIN,
	SIFT_LOOK_HIDDEN, /* a detail for programs */
	SIFT_LOOK_TIME,
	SIFT_LOOK_DURATION,
	SIFT_LOOK_DELAY,   /* a duration that is coloured when it is long */
	SIFT_LOOK_PERCENT, /* a real number */
	SIFT_LOOK_CHANGE,  /* by how much a duration grew, where more is worse */
};

/* What a column never falls below in the rows still to come, so that a query can stop a pass early. */
enum sift_floor {
	SIFT_FLOOR_NONE,
	SIFT_FLOOR_SAMPLE, /* the number of the latest sample */
	SIFT_FLOOR_TIME,   /* the time of the latest event */
	SIFT_FLOOR_START,  /* the earliest start of anything that is still open */
};

struct sift_column {
	const char *name;
	enum sift_kind kind; /* of the cells that are not null; SIFT_NULL if it varies */
	const char *doc;
	const char *title; /* its heading in text, if not the name */
	enum sift_look look;
	enum sift_floor floor;
	bool needs_symbols;               /* it is 0 or null in a pass that does not want them */
	enum sift_kind item_kind;         /* in a list of plain values */
	const struct sift_table *members; /* in a list of objects: a column for each */
};

/* In an exported database. */
struct sift_index {
	const char *name, *columns;
	bool keys_ascend; /* from row to row, so that it costs nothing to build it along with its table */
};

struct sift_table {
	const char *name, *doc;
	const struct sift_column *columns;
	size_t width;
	const char *short_name; /* for a command's --table, if that is not the name */
	bool keyed;             /* the first column is a unique integer */
	bool is_long;     /* it grows with a recording's length, not just with its tasks, symbols or stacks */
	bool lists_tasks; /* it must have every task that a row of a long table refers to */
	bool mostly_zero; /* most columns are 0 throughout; there are under 64, all integers and never null */
	bool is_redundant; /* it repeats what others hold, which is cheap only in a format that compresses */
	struct sift_index indexes[3]; /* at most two, since with many recordings the key becomes one */
};

static inline const char *sift_table_short_name(const struct sift_table *table)
{
	return table->short_name ? table->short_name : table->name;
}

/* The bit of a column among the first 64; 0 if the table has none of that name. */
static inline uint64_t sift_column_bit(const struct sift_table *table, const char *name)
{
	for (size_t i = 0; i < sift_min(table->width, 64); i++)
		if (!strcmp(table->columns[i].name, name))
			return UINT64_C(1) << i;
	return 0;
}

/* clang-format off */
#define SIFT_COLUMN(name_, kind_, ...) { .name = (name_), .kind = SIFT_##kind_, .doc = __VA_ARGS__ }
#define SIFT_SHOWN(title_, look_) .title = (title_), .look = SIFT_LOOK_##look_
#define SIFT_HIDDEN .look = SIFT_LOOK_HIDDEN
#define SIFT_COLUMNS(...) \
	.columns = (const struct sift_column[]){ __VA_ARGS__ }, \
	.width = sizeof((const struct sift_column[]){ __VA_ARGS__ }) / sizeof(struct sift_column)
/* clang-format on */

struct sift_sink {
	const struct sift_table *table;
	/* Takes a cell for each column, and keeps no pointer into them. Returns 0 or -1. */
	int (*put)(struct sift_sink *sink, const struct sift_value *cells, struct sift_error *err);
	uint64_t period_ns; /* where rows are by period, whoever puts one first says here when its period
	                       begins */
	/* Likewise with many recordings: whose row it is, if they are kept apart; and whose times it has. */
	const struct sift_tag *tag, *time_tag;
};

static inline int sift_sink_put(struct sift_sink *sink, const struct sift_value *cells, size_t count,
                                struct sift_error *err)
{
	assert(count == sink->table->width);
	return sink->put(sink, cells, err);
}

/* Puts a row, unless @sink is NULL: then the cells are not even evaluated. */
#define SIFT_ROW(sink, err, ...)                                                     \
	((sink) ? sift_sink_put(sink, (const struct sift_value[]){ __VA_ARGS__ },    \
	                        sizeof((const struct sift_value[]){ __VA_ARGS__ }) / \
	                                sizeof(struct sift_value),                   \
	                        err)                                                 \
	        : 0)
