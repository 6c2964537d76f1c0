/* The rows around every screen: what is shown, what is left out of it, and the main keys. */
#include <inttypes.h>

#include "export/formats/plain.h"
#include "tools/browser/state.h"

#define WARNINGS " warnings: w "

static void put_event(struct sift_writer *w, const struct sift_browser *browser)
{
	const struct sift_profile *profile = sift_browser_profile(browser);
	const struct sift_attr *attr =
		browser->event < profile->events.len ? profile->events.at[browser->event].attr : NULL;
	size_t place = browser->compared_event + 1, count = browser->comparison.events.len;

	if (!attr) {
		sift_put_string(w, "No samples");
		return;
	}
	for (size_t i = 0; !browser->diff && i < profile->events.len; i++) {
		count += sift_outline_begins_at(&browser->report->outline, i);
		place = i == browser->event ? count : place;
	}
	if (profile->events.at[browser->event].tag) {
		sift_put_tag(w, profile->events.at[browser->event].tag);
		sift_put_string(w, ", ");
	}
	sift_put_string(w, attr->name);
	if (count > 1)
		sift_putf(w, " (%zu of %zu)", place, count);
	if (browser->report->of_waits)
		sift_putf(w, ": %s",
		          sift_period_phrase(browser, profile->totals.at[browser->event].period).text);
	else
		sift_putf(w, ": %s %s", sift_with_commas(profile->totals.at[browser->event].samples).text,
		          profile->options.of_branches ? "branches" : "samples");
}

static void draw_title(struct sift_browser *browser)
{
	struct sift_writer *w = sift_browser_scratch(browser);
	struct sift_pen pen = sift_pen_at(&browser->terminal, 0);
	bool has_warnings = browser->session->caveats.len;

	put_event(w, browser);
	sift_putf(w, " in %s", sift_browser_name(browser));
	sift_draw_cell(&pen, SIFT_INK_BAR, sift_writer_text(w),
	               pen.end - (has_warnings ? (int)strlen(WARNINGS) : 0));
	if (has_warnings)
		sift_draw(&pen, SIFT_INK_NOTICE, WARNINGS);
}

static void put_zoom(struct sift_writer *w, const struct sift_browser *browser, enum sift_zoom zoom)
{
	const struct sift_zooms *zooms = &browser->zooms;

	if (zoom == SIFT_ZOOM_TIME)
		sift_put_slots(w, browser, zooms->first_slot, zooms->last_slot);
	else if (zoom == SIFT_ZOOM_NAME)
		sift_putf(w, "names with '%s'", zooms->name.text);
	else if (zoom == SIFT_ZOOM_DSO)
		sift_putf(w, "code in %s", zooms->dso.at);
	else if (zooms->comm)
		sift_putf(w, "tasks named %s", zooms->comm);
	else if (zooms->tid.first >= 0)
		sift_putf(w, "thread %" PRId64, zooms->tid.first);
	else
		sift_putf(w, "process %" PRId64, zooms->pid.first);
}

/* Returns how many rows it took. */
static int draw_filters(struct sift_browser *browser, const struct sift_screen *screen, int y)
{
	static const char *const shares[] = { "", "; relative shares", "; absolute shares" };
	enum sift_shares kind = browser->report->request.wanted.focus.shares;
	struct sift_writer *w = sift_browser_scratch(browser);
	struct sift_pen pen = sift_pen_at(&browser->terminal, y);

	for (size_t i = 0; i < browser->zooms.count; i++) {
		sift_put_string(w, i ? ", " : " ");
		put_zoom(w, browser, browser->zooms.order[i]);
	}
	sift_put_given_filters(w, browser);
	if (!w->len)
		return 0;
	if (kind != SIFT_SHARES_RELATIVE || !screen->command)
		sift_put_string(w, shares[kind]);
	sift_draw(&pen, SIFT_INK_BOLD, "Only");
	sift_draw_cell(&pen, SIFT_INK_PLAIN, sift_writer_text(w), pen.end);
	return 1;
}

void sift_draw_frame(struct sift_browser *browser, const struct sift_screen *screen)
{
	const struct sift_terminal *terminal = &browser->terminal;

	browser->top = 1;
	sift_draw_row(terminal, terminal->rows - 1, SIFT_INK_BAR, sift_text_of(screen->hints));
	draw_title(browser);
	if (sift_browser_has_strip(browser))
		sift_draw_strip(browser, browser->top++);
	browser->top += draw_filters(browser, screen, browser->top);
	browser->height = terminal->rows - 1 - browser->top;
}
