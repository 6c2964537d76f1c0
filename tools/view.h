/* A table as the options want it shown: with each row's host, recording or period, with times of day, or with
 * fewer columns. */
#pragma once

#include "decode/pass/table.h"
#include "reader/base/arena.h"

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_table_view {
	bool is_text, has_periods;
	bool has_times_of_day; /* in text they replace trace times; otherwise they are more columns, at the
	                          end */
	int64_t clock_offset_ns;
	uint64_t hidden; /* a bit for each of the first columns that text is to leave out */
	bool has_many;   /* recordings, so rows say whose they are */
	enum sift_apart apart;

	struct sift_sink sink, *next;
	struct sift_table shown;
	struct sift_view_cell *sources;
	struct sift_value *cells;
	struct sift_arena arena;
};

/* Makes `shown`, and `sink` for the rows of @table. Then set `next` to a sink of `shown`. False when out of
 * memory. */
bool sift_table_view_open(struct sift_table_view *view, const struct sift_table *table);
