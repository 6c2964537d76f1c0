/* The parts of lines that several screens draw. */
#include "export/formats/plain.h"
#include "tools/browser/state.h"

/* A column of keys leaves room for the last one, which is usually the function. */
#define SCREEN_PER_COLUMN 5

void sift_draw_key_headings(struct sift_pen *pen, struct sift_browser *browser)
{
	const struct sift_key_columns *columns = &browser->report->request.columns;

	for (size_t i = 0; i < columns->count; i++)
		sift_draw(pen, SIFT_INK_BOLD, "  %-*s", (int)columns->widths[i],
		          sift_key_columns_heading(columns, i));
}

void sift_fit_keys(struct sift_browser *browser, const struct sift_label *label, bool is_verbose)
{
	struct sift_key_columns *columns = &browser->report->request.columns;

	for (size_t i = 0; i + 1 < columns->count; i++) {
		size_t width =
			sift_terminal_measure(&browser->terminal, sift_key_columns_cell(columns, i, label));
		size_t most = browser->terminal.columns / SCREEN_PER_COLUMN + 1;

		if (columns->keys[i]->reads.site & SIFT_BY_FUNCTION)
			most *= 2;
		columns->widths[i] = sift_max(sift_max(columns->widths[i], width), 1);
		if (!is_verbose)
			columns->widths[i] = sift_max(sift_min(columns->widths[i], most),
			                              strlen(sift_key_columns_heading(columns, i)));
	}
}

void sift_draw_keys(struct sift_pen *pen, struct sift_browser *browser, const struct sift_label *label)
{
	struct sift_key_columns *columns = &browser->report->request.columns;

	for (size_t i = 0; i < columns->count; i++) {
		sift_draw(pen, SIFT_INK_PLAIN, "  ");
		sift_draw_cell(pen, SIFT_INK_PLAIN, sift_key_columns_cell(columns, i, label),
		               i + 1 < columns->count ? (int)columns->widths[i] : pen->end - pen->x);
	}
}

void sift_draw_figure(struct sift_pen *pen, struct sift_figure_text figure, int width)
{
	sift_draw(pen, sift_ink_of_size(figure.percent), "  %*s", width, figure.text);
}

struct sift_text sift_function_text(struct sift_browser *browser, const struct sift_site *function)
{
	struct sift_site_label label = sift_label_function(function);
	struct sift_writer *w = sift_browser_scratch(browser);

	if (label.dso && !label.sym && !label.nameless)
		sift_putf(w, *label.dso == '[' ? "%s" : "[%s]", label.dso);
	else
		sift_put_function(w, &label, true);
	return sift_writer_text(w);
}

struct sift_phrase sift_period_phrase(const struct sift_browser *browser, uint64_t period)
{
	const struct sift_profile *profile = sift_browser_profile(browser);
	const struct sift_attr *attr =
		browser->event < profile->events.len ? profile->events.at[browser->event].attr : NULL;

	if (attr && sift_attr_is_clock(attr) && !profile->options.of_memory && !profile->options.of_branches)
		return sift_duration(period);
	return sift_with_commas(period);
}

struct sift_subject sift_subject_of(const struct sift_site *function)
{
	struct sift_subject subject = { { .pid = -1, .tid = -1 }, function };

	if (function)
		subject.label.site = sift_label_function(function);
	return subject;
}

struct sift_pen sift_line_pen(const struct sift_browser *browser, const struct sift_scroll *scroll, int top,
                              size_t line)
{
	struct sift_pen pen = sift_pen_at(&browser->terminal, top + (int)(line - scroll->top));

	pen.x = -scroll->shift;
	pen.is_chosen = line == scroll->at;
	return pen;
}
