#include "tools/view.h"

#include "reader/base/clock.h"

#define OF_PERIOD SIZE_MAX

struct sift_view_cell {
	size_t column; /* of the table, or OF_PERIOD */
	bool is_time_of_day;
	char text[SIFT_UTC_SIZE];
};

static int put_row(struct sift_sink *sink, const struct sift_value *cells, struct sift_error *err)
{
	struct sift_table_view *view = sift_container(sink, struct sift_table_view, sink);

	for (size_t i = 0; i < view->shown.width; i++) {
		struct sift_view_cell *source = &view->sources[i];
		struct sift_value cell = source->column == OF_PERIOD
		                                 ? sift_if(sink->period_ns, sift_uint(sink->period_ns))
		                                 : cells[source->column];

		if (source->is_time_of_day && cell.kind != SIFT_NULL)
			cell = sift_string(
				sift_format_utc(source->text, cell.u + view->clock_offset_ns, view->is_text));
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

bool sift_table_view_open(struct sift_table_view *view, const struct sift_table *table)
{
	static const struct sift_column period = SIFT_COLUMN(
		"period_start_ns", UINT, "when the row's period begins", SIFT_SHOWN("Period from", TIME));
	size_t most = 2 * (table->width + 1);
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
	for (size_t i = 0; i < table->width; i++)
		if (!view->is_text || i >= 64 || !(view->hidden >> i & 1))
			add(view, columns, table->columns[i], i,
			    replaces && table->columns[i].look == SIFT_LOOK_TIME);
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
