/* The strip of activity through time, and the choice of a range in it. */
#include <math.h>

#include "export/formats/plain.h"
#include "tools/browser/state.h"

/* For the length of the whole, at the right. */
#define LABEL_WIDTH 10
#define STRIDE 10

static const struct sift_tallies *tallies_of(const struct sift_browser *browser)
{
	return &sift_browser_profile(browser)->tallies;
}

/* The recordings of a diff have no time in common. */
bool sift_browser_has_strip(const struct sift_browser *browser)
{
	return !browser->diff && sift_tallies_slots(tallies_of(browser)) > 1;
}

static int width_of(const struct sift_browser *browser)
{
	int room = browser->terminal.columns - LABEL_WIDTH;

	return sift_max(sift_min(room > 0 ? room : 0, sift_tallies_slots(tallies_of(browser))), 1);
}

static size_t first_slot(const struct sift_browser *browser, int column)
{
	return column * sift_tallies_slots(tallies_of(browser)) / width_of(browser);
}

/* Columns differ in how many slots they have. */
static double level_of(const struct sift_browser *browser, int column)
{
	size_t first = first_slot(browser, column), end = first_slot(browser, column + 1);
	double sum = 0;

	for (size_t slot = first; slot < end; slot++)
		sum += browser->activity.periods[slot];
	return sum / (double)(end - first);
}

/* Since the first sample, as in --time. */
static void put_offset(struct sift_writer *w, const struct sift_browser *browser, uint64_t time)
{
	uint64_t start_ns = browser->pass->header->health->start_ns;

	sift_put_char(w, time < start_ns ? '-' : '+');
	sift_put_duration(w, time < start_ns ? start_ns - time : time - start_ns);
}

void sift_put_slots(struct sift_writer *w, const struct sift_browser *browser, size_t first, size_t last)
{
	const struct sift_tallies *tallies = tallies_of(browser);

	put_offset(w, browser, sift_max(sift_tallies_slot_start(tallies, first), tallies->first_ns));
	sift_put_string(w, " to ");
	put_offset(w, browser, sift_min(sift_tallies_slot_start(tallies, last + 1), tallies->last_ns));
}

/* The screen may have shrunk since the columns were chosen. */
static void picked_slots(const struct sift_browser *browser, size_t *first, size_t *last)
{
	const struct sift_picker *picker = &browser->picker;
	int column = sift_min(picker->column, width_of(browser) - 1);
	int anchor = picker->has_anchor ? (int)sift_min(picker->anchor, width_of(browser) - 1) : column;

	*first = first_slot(browser, sift_min(anchor, column));
	*last = first_slot(browser, sift_max(anchor, column) + 1) - 1;
}

static void draw_instructions(struct sift_browser *browser, size_t first, size_t last)
{
	struct sift_writer *w = sift_browser_scratch(browser);

	sift_put_slots(w, browser, first, last);
	sift_putf(w, ": arrows move, Enter marks the %s, Esc cancels",
	          browser->picker.has_anchor ? "end" : "start");
	sift_draw_row(&browser->terminal, browser->terminal.rows - 1, SIFT_INK_NOTICE, sift_writer_text(w));
}

void sift_draw_strip(struct sift_browser *browser, int y)
{
	bool has_range = browser->picker.is_active || sift_browser_is_zoomed(browser, SIFT_ZOOM_TIME);
	size_t first = browser->zooms.first_slot, last = browser->zooms.last_slot;
	struct sift_pen pen = sift_pen_at(&browser->terminal, y);
	double highest = 0;

	if (browser->picker.is_active) {
		picked_slots(browser, &first, &last);
		draw_instructions(browser, first, last);
	}
	for (int column = 0; column < width_of(browser); column++)
		highest = fmax(highest, level_of(browser, column));
	for (int column = 0; column < width_of(browser); column++) {
		bool is_in_range = has_range && first_slot(browser, column + 1) > first &&
		                   first_slot(browser, column) <= last;

		sift_draw_level(&pen, is_in_range ? SIFT_INK_RANGE : SIFT_INK_ACTIVITY,
		                highest ? level_of(browser, column) / highest : 0);
	}
	sift_draw(&pen, SIFT_INK_DIM, " %s",
	          sift_duration(tallies_of(browser)->last_ns - tallies_of(browser)->first_ns).text);
}

int sift_strip_begin_picking(struct sift_browser *browser)
{
	if (!sift_browser_has_strip(browser))
		return sift_browser_tell(
			browser, browser->diff ? "To compare parts of recordings, start again with --time."
					       : "These samples have no times to choose among.");
	browser->picker = (struct sift_picker){ .is_active = true };
	while (sift_browser_is_zoomed(browser, SIFT_ZOOM_TIME) &&
	       first_slot(browser, browser->picker.column + 1) <= browser->zooms.first_slot)
		browser->picker.column++;
	return 0;
}

static int finish_picking(struct sift_browser *browser)
{
	picked_slots(browser, &browser->zooms.first_slot, &browser->zooms.last_slot);
	browser->picker.is_active = false;
	if (browser->activity.untimed_period)
		sift_error_set(&browser->notice, SIFT_OK,
		               "This leaves out %s, of which only a sum was recorded.",
		               sift_period_phrase(browser, browser->activity.untimed_period).text);
	return sift_browser_zoom(browser, SIFT_ZOOM_TIME, true);
}

static int step_of(int key, int width)
{
	switch (key) {
	case SIFT_KEY_LEFT:
		return -1;
	case SIFT_KEY_RIGHT:
		return 1;
	case SIFT_KEY_UP:
	case SIFT_KEY_PAGE_UP:
		return -STRIDE;
	case SIFT_KEY_DOWN:
	case SIFT_KEY_PAGE_DOWN:
		return STRIDE;
	case SIFT_KEY_HOME:
		return -width;
	case SIFT_KEY_END:
		return width;
	default:
		return 0;
	}
}

int sift_strip_take(struct sift_browser *browser, int key)
{
	struct sift_picker *picker = &browser->picker;
	int width = width_of(browser),
	    column = (int)sift_min(picker->column, width - 1) + step_of(key, width);

	picker->column = column < 0 ? 0 : sift_min(column, width - 1);
	if (key == SIFT_KEY_ESCAPE || key == 'q' || key == 'T')
		picker->is_active = false;
	if (key != SIFT_KEY_ENTER && key != ' ')
		return 0;
	if (picker->has_anchor)
		return finish_picking(browser);
	picker->has_anchor = true;
	picker->anchor = picker->column;
	return 0;
}
