#include "export/profile/diff_text.h"

#include <math.h>
#include <stdio.h>

#include "export/formats/plain.h"

#define PERIOD_WIDTH 14
#define INTERVAL_WIDTH 20

static const struct {
	const char *heading;
	int width;
} changes[] = {
	[SIFT_DELTA_ABS] = { "Delta Abs", 9 },
	[SIFT_DELTA] = { "Delta", 9 },
	[SIFT_RATIO] = { "Ratio", 14 },
	[SIFT_WDIFF] = { "Weighted diff", 14 },
};

/* With a separator there is no padding. */
static int begin_cell(const struct sift_diff_text *text, int width)
{
	sift_put_string(text->w, text->columns->separator ? text->columns->separator : "  ");
	return text->columns->separator ? 0 : width;
}

static void put_title(const struct sift_diff_text *text, const char *title, int width, bool dots)
{
	width = begin_cell(text, width);
	if (dots)
		sift_put_repeat(text->w, '.', width);
	else
		sift_putf(text->w, "%*s", width, title);
}

static void put_heading_line(const struct sift_diff_text *text, bool dots)
{
	const struct sift_comparison *comparison = text->comparison;

	sift_put_string(text->w, dots ? "# ........" : "# Baseline");
	for (size_t i = 0; i < comparison->sides; i++) {
		if (i)
			put_title(text, changes[comparison->compute].heading,
			          changes[comparison->compute].width, dots);
		if (i && !text->columns->separator)
			put_title(text, comparison->compute == SIFT_WDIFF ? "Interval of ratio" : "Interval",
			          INTERVAL_WIDTH, dots);
		if (text->show_periods)
			put_title(text, i ? "Period" : "Base period", PERIOD_WIDTH, dots);
	}
	sift_key_columns_put_headings(text->columns, text->w, dots);
}

static void put_heading(const struct sift_diff_text *text, size_t first)
{
	const struct sift_comparison *comparison = text->comparison;
	const struct sift_compared_event *event = comparison->rows.at[first]->event;

	sift_key_columns_reset(text->columns);
	for (size_t i = first; i < comparison->rows.len && comparison->rows.at[i]->event == event; i++)
		sift_key_columns_fit(text->columns, &comparison->rows.at[i]->label);
	if (text->hides_comments)
		return;
	sift_put_string(text->w, first ? "\n# Event '" : "# Event '");
	sift_put_printable(text->w, sift_text_of(event->attr.name));
	sift_put_string(text->w, "'\n#\n");
	for (size_t i = 0; i < comparison->sides; i++) {
		sift_putf(text->w, "# [%zu] ", i);
		sift_put_printable(text->w, sift_text_of(text->files[i]));
		sift_put_string(text->w, i ? ": " : " (baseline): ");
		sift_put_counted(text->w, event->total->sides[i].weight.samples, "sample");
		if (event->runs[i] > 1)
			sift_putf(text->w, " in %zu runs", event->runs[i]);
		sift_put_char(text->w, '\n');
	}
	sift_put_string(text->w, text->columns->separator
	                                 ? "#\n"
	                                 : "# A * marks a change that is more than noise.\n#\n");
	put_heading_line(text, false);
	if (text->columns->separator)
		return;
	put_heading_line(text, true);
	sift_put_string(text->w, "#\n");
}

int sift_diff_figure_width(const struct sift_comparison *comparison, size_t index)
{
	return index ? changes[comparison->compute].width : (int)strlen("Baseline");
}

const char *sift_diff_figure_heading(const struct sift_comparison *comparison, size_t index)
{
	return index ? changes[comparison->compute].heading : "Baseline";
}

struct sift_figure_text sift_diff_figure(const struct sift_comparison *comparison,
                                         const struct sift_compared *row, size_t index)
{
	enum sift_compute compute = comparison->compute;
	struct sift_figure_text cell = { "N/A", sift_compared_change(comparison, compute, row, index) };

	if (!index)
		return row->sides[0].weight.samples ? sift_figure_of_share(sift_compared_percent(row, 0))
		                                    : (struct sift_figure_text){ 0 };
	if (isnan(cell.percent))
		return cell;
	if (compute == SIFT_RATIO || compute == SIFT_WDIFF)
		snprintf(cell.text, sizeof cell.text, "%.*f", compute == SIFT_RATIO ? 6 : 0, cell.percent);
	else
		snprintf(cell.text, sizeof cell.text, "%+.2f%%", cell.percent);
	return cell;
}

static void put_figure(const struct sift_diff_text *text, const struct sift_compared *row, size_t index)
{
	struct sift_figure_text cell = sift_diff_figure(text->comparison, row, index);
	const char *color = text->color ? sift_color_of_size(cell.percent) : NULL;
	int width = !index && text->columns->separator
	                    ? 0
	                    : begin_cell(text, sift_diff_figure_width(text->comparison, index));

	sift_putf(text->w, "%s%*s%s", color ? color : "", width, cell.text, color ? SIFT_RESET : "");
}

static void put_interval(const struct sift_diff_text *text, const struct sift_compared *row, size_t index)
{
	enum sift_compute compute = text->comparison->compute;
	struct sift_interval delta = row->sides[index].delta, ratio = row->sides[index].ratio;
	bool is_significant = sift_compared_is_significant(text->comparison, compute, row, index);
	char words[64];

	if (isnan(delta.low))
		*words = '\0';
	else if (compute == SIFT_DELTA || compute == SIFT_DELTA_ABS)
		snprintf(words, sizeof words, "%+.2f%% to %+.2f%%", delta.low, delta.high);
	else if (ratio.high < 1000)
		snprintf(words, sizeof words, "%.2f to %.2f", ratio.low, ratio.high);
	else
		snprintf(words, sizeof words, "%.2f or more", ratio.low);
	sift_putf(text->w, "  %*s %c", INTERVAL_WIDTH - 2, words, is_significant ? '*' : ' ');
}

void sift_diff_put_text(const struct sift_diff_text *text)
{
	const struct sift_comparison *comparison = text->comparison;

	for (size_t at = 0; at < comparison->rows.len; at++) {
		const struct sift_compared *row = comparison->rows.at[at];

		if (!at || comparison->rows.at[at - 1]->event != row->event)
			put_heading(text, at);
		for (size_t i = 0; i < comparison->sides; i++) {
			put_figure(text, row, i);
			/* Scripts count on perf's fields. */
			if (i && !text->columns->separator)
				put_interval(text, row, i);
			if (text->show_periods)
				sift_put_decimal(text->w, row->sides[i].weight.period,
				                 begin_cell(text, PERIOD_WIDTH), ' ');
		}
		sift_key_columns_put(text->columns, text->w, &row->label);
	}
}
