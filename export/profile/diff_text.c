#include "export/profile/diff_text.h"

#include <math.h>

#include "export/formats/plain.h"

#define PERIOD_WIDTH 14

static const struct {
	const char *heading;
	int width;
} changes[] = {
	[SIFT_DELTA_ABS] = { "Delta Abs", 9 },
	[SIFT_DELTA] = { "Delta", 9 },
	[SIFT_RATIO] = { "Ratio", 14 },
	[SIFT_WDIFF] = { "Weighted diff", 14 },
};

static void put_heading_line(const struct sift_diff_text *text, bool dots)
{
	const struct sift_comparison *comparison = text->comparison;
	static const char many_dots[] = "..............";

	sift_putf(text->w, "# %.8s", dots ? many_dots : "Baseline");
	for (size_t i = 0; i < comparison->profiles; i++) {
		int width = changes[comparison->compute].width;

		if (i)
			sift_putf(text->w, "  %*.*s", width, width,
			          dots ? many_dots : changes[comparison->compute].heading);
		if (text->show_periods)
			sift_putf(text->w, "  %*s", PERIOD_WIDTH,
			          dots ? many_dots
			          : i  ? "Period"
			               : "Base period");
	}
	(dots ? sift_key_columns_put_dots : sift_key_columns_put_headings)(text->columns, text->w);
}

static void put_heading(const struct sift_diff_text *text, size_t first)
{
	const struct sift_comparison *comparison = text->comparison;
	const struct sift_compared_event *event = comparison->rows.at[first]->event;

	sift_key_columns_reset(text->columns);
	for (size_t i = first; i < comparison->rows.len && comparison->rows.at[i]->event == event; i++)
		sift_key_columns_fit(text->columns, &comparison->rows.at[i]->label);
	sift_put_string(text->w, first ? "\n# Event '" : "# Event '");
	sift_put_printable(text->w, sift_text_of(event->name));
	sift_put_string(text->w, "'\n#\n");
	for (size_t i = 0; i < comparison->profiles; i++) {
		sift_putf(text->w, "# [%zu] ", i);
		sift_put_printable(text->w, sift_text_of(text->files[i]));
		sift_put_string(text->w, i ? ": " : " (baseline): ");
		sift_put_counted(text->w, event->totals[i].samples, "sample");
		sift_put_char(text->w, '\n');
	}
	sift_put_string(text->w, "#\n");
	put_heading_line(text, false);
	put_heading_line(text, true);
	sift_put_string(text->w, "#\n");
}

/* The baseline's share for profile 0, and the change for any other. */
static void put_figure(const struct sift_diff_text *text, const struct sift_compared *row, size_t index)
{
	enum sift_compute compute = text->comparison->compute;
	double value = index ? sift_compared_change(text->comparison, compute, row, index)
	                     : sift_compared_percent(row, 0);
	const char *color = text->color ? sift_color_of_size(value) : NULL;
	int width = index ? changes[compute].width : 8;

	sift_putf(text->w, "  %s", color ? color : "");
	if (!index && row->weights[0].samples)
		sift_putf(text->w, "%*.2f%%", width - 1, value);
	else if (!index || isnan(value))
		sift_putf(text->w, "%*s", width, index ? "N/A" : "");
	else if (compute == SIFT_RATIO || compute == SIFT_WDIFF)
		sift_putf(text->w, "%*.*f", width, compute == SIFT_RATIO ? 6 : 0, value);
	else
		sift_putf(text->w, "%+*.2f%%", width - 1, value);
	sift_put_string(text->w, color ? SIFT_RESET : "");
}

void sift_diff_put_text(const struct sift_diff_text *text)
{
	const struct sift_comparison *comparison = text->comparison;

	for (size_t at = 0; at < comparison->rows.len; at++) {
		const struct sift_compared *row = comparison->rows.at[at];

		if (!at || comparison->rows.at[at - 1]->event != row->event)
			put_heading(text, at);
		for (size_t i = 0; i < comparison->profiles; i++) {
			put_figure(text, row, i);
			if (text->show_periods)
				sift_put_decimal(text->w, row->weights[i].period, PERIOD_WIDTH + 2, ' ');
		}
		sift_key_columns_put(text->columns, text->w, &row->label);
	}
}
