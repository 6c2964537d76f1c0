#include "tools/view.h"

#include "reader/base/clock.h"

/* Where a cell comes from, if not from a column of the table. */
#define OF_PERIOD SIZE_MAX
#define OF_HOST (SIZE_MAX - 1)
#define OF_ID (SIZE_MAX - 2)
#define OF_FILE (SIZE_MAX - 3)
#define OF_MAX_FILE (SIZE_MAX - 4)
#define OWN_COLUMNS 5

struct sift_view_cell {
	size_t column; /* of the table, or one of those */
	bool is_time_of_day;
	char text[SIFT_UTC_SIZE];
};

static struct sift_value cell_at(const struct sift_sink *sink, const struct sift_value *cells, size_t column)
{
	switch (column) {
	case OF_PERIOD:
		return sift_if(sink->period_ns, sift_uint(sink->period_ns));
	case OF_HOST:
		return sift_if(sink->tag, sift_string(sink->tag->host));
	case OF_ID:
		return sift_if(sink->tag, sift_string(sink->tag->id));
	case OF_FILE:
		return sift_if(sink->tag, sift_string(sink->tag->path));
	case OF_MAX_FILE:
		return sift_if(sink->time_tag, sift_string(sink->time_tag->path));
	default:
		return cells[column];
	}
}

static int put_row(struct sift_sink *sink, const struct sift_value *cells, struct sift_error *err)
{
	struct sift_table_view *view = sift_container(sink, struct sift_table_view, sink);

	for (size_t i = 0; i < view->shown.width; i++) {
		struct sift_view_cell *source = &view->sources[i];
		struct sift_value cell = cell_at(sink, cells, source->column);
		/* The periods of many recordings are in UTC already. */
		int64_t offset_ns = view->has_many && sink->time_tag && source->column != OF_PERIOD
		                            ? sink->time_tag->clock_offset_ns
		                            : view->clock_offset_ns;

		if (source->column == OF_HOST && !sink->tag && view->is_text)
			cell = sift_string("All");
		if (source->is_time_of_day && cell.kind != SIFT_NULL)
			cell = sift_string(sift_format_utc(source->text, cell.u + offset_ns, view->is_text));
		view->cells[i] = cell;
	}
	return view->next->put(view->next, view->cells, err);
}

static void add(struct sift_table_view *view, struct sift_column *columns, struct sift_column column,
                size_t source, bool is_time_of_day)
{
	if (is_time_of_day) {
		column.kind = SIFT_TEXT;
		column.look = SIFT_LOOK_PLAIN;
	}
	view->sources[view->shown.width] =
		(struct sift_view_cell){ source, .is_time_of_day = is_time_of_day };
	columns[view->shown.width++] = column;
}

static void add_tag(struct sift_table_view *view, struct sift_column *columns)
{
	static const struct sift_column host = SIFT_COLUMN("host", TEXT, "the machine that was recorded",
	                                                   .title = "Host"),
					id = SIFT_COLUMN("recording_id", TEXT, "tells recordings apart",
	                                                 SIFT_HIDDEN),
					file = SIFT_COLUMN("file", TEXT, "the recording's path",
	                                                   .title = "File");

	add(view, columns, host, OF_HOST, false);
	if (view->apart != SIFT_EACH_RECORDING)
		return;
	add(view, columns, id, OF_ID, false);
	add(view, columns, file, OF_FILE, false);
}

bool sift_table_view_open(struct sift_table_view *view, const struct sift_table *table)
{
	static const struct sift_column period = SIFT_COLUMN(
		"period_start_ns", UINT, "when the row's period begins", SIFT_SHOWN("Period from", TIME));
	static const struct sift_column max_file =
		SIFT_COLUMN("max_file", TEXT, "the recording that has the longest", .title = "Max in");
	uint64_t max_start = sift_column_bit(table, "max_start_ns");
	size_t most = 2 * (table->width + OWN_COLUMNS);
	struct sift_column *columns = sift_arena_alloc(&view->arena, most, sizeof *columns);
	bool replaces = view->has_times_of_day && view->is_text;

	view->sink = (struct sift_sink){ table, .put = put_row };
	view->shown = *table;
	view->shown.columns = columns;
	view->shown.width = 0;
	if (!columns || !(view->sources = sift_arena_alloc(&view->arena, most, sizeof *view->sources)) ||
	    !(view->cells = sift_arena_alloc(&view->arena, most, sizeof *view->cells)))
		return false;
	if (view->has_periods)
		add(view, columns, period, OF_PERIOD, replaces);
	if (view->apart)
		add_tag(view, columns);
	for (size_t i = 0; i < table->width; i++)
		if (!view->is_text || i >= 64 || !(view->hidden >> i & 1))
			add(view, columns, table->columns[i], i,
			    replaces && table->columns[i].look == SIFT_LOOK_TIME);
	if (view->has_many && view->apart != SIFT_EACH_RECORDING &&
	    max_start & ~(view->is_text ? view->hidden : 0))
		add(view, columns, max_file, OF_MAX_FILE, false);
	for (size_t i = 0, width = view->shown.width; view->has_times_of_day && i < width; i++) {
		struct sift_column twin = columns[i];

		if (twin.look != SIFT_LOOK_TIME)
			continue;
		if (!(twin.name = sift_arena_printf(&view->arena, "%.*sutc",
		                                    (int)(strlen(twin.name) - strlen("ns")), twin.name)))
			return false;
		add(view, columns, twin, view->sources[i].column, true);
	}
	return true;
}
