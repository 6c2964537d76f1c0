/* The first screen of `diff`: what changed, the most first. */
#include "export/profile/diff_text.h"
#include "tools/browser/state.h"

struct changes {
	SIFT_VEC(const struct sift_compared *) rows;
	struct sift_scroll scroll;
};

static enum sift_outcome update(void *state, struct sift_browser *browser)
{
	struct changes *changes = state;
	size_t before = changes->rows.len;

	changes->rows.len = 0;
	sift_key_columns_reset(&browser->report->request.columns);
	sift_vec_each(row, &browser->comparison.rows)
		if ((*row)->event->attr.index == browser->compared_event &&
		    (!browser->diff->baseline_only || (*row)->sides[0].weight.samples) &&
		    !sift_vec_push(&changes->rows, *row))
			return sift_no_memory(&browser->session->err);
	if (changes->rows.len != before)
		changes->scroll = (struct sift_scroll){ 0 };
	return SIFT_TAKEN;
}

static void draw_files(struct sift_browser *browser)
{
	struct sift_writer *w = sift_browser_scratch(browser);

	for (size_t i = 0; i < browser->comparison.sides; i++)
		sift_putf(w, "%s%s",
		          !i       ? "* is more than noise, from "
		          : i == 1 ? " to "
		                   : ", ",
		          browser->diff->files[i]);
	sift_draw_row(&browser->terminal, browser->top, SIFT_INK_PLAIN, sift_writer_text(w));
}

static void draw_row(struct sift_pen *pen, struct sift_browser *browser, const struct sift_compared *row)
{
	const struct sift_comparison *comparison = &browser->comparison;

	for (size_t i = 0; i < comparison->sides; i++) {
		sift_draw_figure(pen, sift_diff_figure(comparison, row, i),
		                 sift_diff_figure_width(comparison, i));
		if (i)
			sift_draw(pen, SIFT_INK_BOLD,
			          sift_compared_is_significant(comparison, comparison->compute, row, i)
			                  ? "*"
			                  : " ");
	}
	sift_draw_keys(pen, browser, &row->label);
}

static int draw(void *state, struct sift_browser *browser)
{
	struct changes *changes = state;
	const struct sift_comparison *comparison = &browser->comparison;
	struct sift_scroll *scroll = &changes->scroll;
	struct sift_pen pen = sift_pen_at(&browser->terminal, browser->top + 1);
	size_t end;

	draw_files(browser);
	if (!changes->rows.len) {
		sift_draw(&pen, SIFT_INK_PLAIN, "Nothing is selected.");
		return 0;
	}
	sift_scroll_fit(scroll, changes->rows.len, browser->height - 2);
	end = sift_min(changes->rows.len, scroll->top + (browser->height > 2 ? browser->height - 2 : 0));
	for (size_t line = scroll->top; line < end; line++)
		sift_fit_keys(browser, &changes->rows.at[line]->label, false);
	pen.x = -scroll->shift;
	for (size_t i = 0; i < comparison->sides; i++)
		sift_draw(&pen, SIFT_INK_BOLD, "  %*s%s", sift_diff_figure_width(comparison, i),
		          sift_diff_figure_heading(comparison, i), i ? " " : "");
	sift_draw_key_headings(&pen, browser);
	for (size_t line = scroll->top; line < end; line++) {
		pen = sift_line_pen(browser, scroll, browser->top + 2, line);
		draw_row(&pen, browser, changes->rows.at[line]);
	}
	browser->subject.label = changes->rows.at[scroll->at]->label;
	return 0;
}

static enum sift_outcome take(void *state, struct sift_browser *browser, int key)
{
	struct changes *changes = state;

	if (sift_scroll_take(&changes->scroll, key, changes->rows.len, browser->height - 2))
		return SIFT_TAKEN;
	return sift_browser_take_in_list(browser, key);
}

int sift_show_changes(struct sift_browser *browser)
{
	static const struct sift_screen screen = {
		"? help  a annotate  b callers  f flames  s other recording  / search  q quit",
		"In a diff:\n"
		"  arrows   move, and scroll sideways; also PgUp, PgDn, Space, Home and End\n"
		"  o        choose the sort keys\n"
		"  P        print the list to perf.hist.N\n"
		"The other screens show the recording that the first row names.\n",
		update,
		draw,
		.take = take,
	};
	struct changes changes = { 0 };
	int rc = sift_browser_show(browser, &screen, &changes);

	sift_vec_free(&changes.rows);
	return rc;
}
