/* One function, with its callers above it and its callees below. */
#include "decode/profile/neighbours.h"

#include "tools/browser/state.h"

#define DSO_WIDTH 17

struct visit {
	const struct sift_site *function;
	const struct sift_profile *profile; /* that it belongs to */
};

struct neighbourhood {
	SIFT_VEC(struct visit) trail; /* the last is shown */
	const struct sift_site *function;
	struct sift_neighbours neighbours;
	struct sift_scroll scroll;
};

/* The lines are the callers, the heaviest last; the function; its own time; and the callees. */
static size_t count_lines(const struct neighbourhood *hood)
{
	return hood->neighbours.callers.len + 2 + hood->neighbours.callees.len;
}

static struct sift_neighbour line_at(const struct neighbourhood *hood, size_t line)
{
	const struct sift_neighbours *neighbours = &hood->neighbours;
	size_t middle = neighbours->callers.len;

	if (line < middle)
		return neighbours->callers.at[middle - 1 - line];
	if (line <= middle + 1)
		return (struct sift_neighbour){ hood->function,
			                        line == middle ? neighbours->total : neighbours->self };
	return neighbours->callees.at[line - middle - 2];
}

static enum sift_outcome update(void *state, struct sift_browser *browser)
{
	struct neighbourhood *hood = state;
	struct sift_profile *profile = sift_browser_profile(browser);
	const struct visit *visit = &hood->trail.at[hood->trail.len - 1];
	struct sift_site_label name = sift_label_function(visit->function);
	const struct sift_forest *forest = sift_browser_forest(browser);
	size_t middle;

	if (!forest)
		return SIFT_FAILED;
	hood->function = visit->profile == profile ? visit->function : sift_browser_find(browser, &name);
	if (!hood->function) {
		sift_error_set(&browser->notice, SIFT_OK, "That function is not in %s.",
		               sift_browser_name(browser));
		return SIFT_LEAVE;
	}
	if (!sift_neighbours_find(&hood->neighbours, &profile->paths->sites, forest, hood->function))
		return sift_no_memory(&browser->session->err);
	middle = hood->neighbours.callers.len;
	hood->scroll =
		(struct sift_scroll){ middle, .top = middle -
		                                     sift_min(middle, sift_max(browser->height, 2) / 2 - 1) };
	return SIFT_TAKEN;
}

static void draw_line(struct sift_pen *pen, const struct neighbourhood *hood, struct sift_browser *browser,
                      size_t line)
{
	struct sift_neighbour neighbour = line_at(hood, line);
	size_t middle = hood->neighbours.callers.len;
	uint64_t total = hood->neighbours.total.period;
	enum sift_ink ink = line == middle ? SIFT_INK_BOLD : SIFT_INK_PLAIN;
	const char *dso = sift_label_function(neighbour.function).dso;

	sift_draw(pen, ink, "%-6s",
	          line < middle        ? "caller"
	          : line == middle     ? ""
	          : line == middle + 1 ? "self"
	                               : "callee");
	sift_draw_figure(pen, sift_figure_of_share(sift_browser_percent(browser, neighbour.weight.period)),
	                 7);
	sift_draw(pen, ink, "  %6.1f%%  ", total ? 100.0 * neighbour.weight.period / total : 0);
	sift_draw_cell(pen, ink, sift_text_of(dso && line != middle + 1 ? dso : ""), DSO_WIDTH);
	sift_draw(pen, ink, "%*s", line < middle ? 2 : line == middle ? 4 : 6, "");
	sift_draw_cell(pen, ink,
	               line == middle + 1 ? sift_text_of("(its own code)")
	                                  : sift_function_text(browser, neighbour.function),
	               pen->end - pen->x);
}

static int draw(void *state, struct sift_browser *browser)
{
	struct neighbourhood *hood = state;
	struct sift_scroll *scroll = &hood->scroll;
	struct sift_pen pen = sift_pen_at(&browser->terminal, browser->top);

	pen.x = -scroll->shift;
	sift_draw(&pen, SIFT_INK_BOLD, "%15s  %7s  %-*s  Symbol", "Of all", "Of it", DSO_WIDTH,
	          "Shared Object");
	sift_scroll_fit(scroll, count_lines(hood), browser->height - 1);
	for (size_t line = scroll->top;
	     line < count_lines(hood) && (int)(line - scroll->top) < browser->height - 1; line++) {
		pen = sift_line_pen(browser, scroll, browser->top + 1, line);
		draw_line(&pen, hood, browser, line);
	}
	browser->subject = sift_subject_of(line_at(hood, scroll->at).function);
	return 0;
}

static enum sift_outcome take(void *state, struct sift_browser *browser, int key)
{
	struct neighbourhood *hood = state;
	struct visit chosen = { browser->subject.function, sift_browser_profile(browser) };

	if (sift_scroll_take(&hood->scroll, key, count_lines(hood), browser->height - 1))
		return SIFT_TAKEN;
	if ((key == SIFT_KEY_ESCAPE || key == SIFT_KEY_BACKSPACE) && hood->trail.len > 1) {
		hood->trail.len--;
		return update(hood, browser);
	}
	if (key != SIFT_KEY_ENTER && key != 'b')
		return SIFT_PASSED_ON;
	if (chosen.function == hood->function)
		return key == 'b' ? SIFT_LEAVE : SIFT_PASSED_ON;
	return sift_vec_push(&hood->trail, chosen) ? update(hood, browser)
	                                           : sift_no_memory(&browser->session->err);
}

static void spell(void *state, struct sift_browser *browser SIFT_UNUSED, struct sift_writer *w)
{
	const struct neighbourhood *hood = state;
	struct sift_site_label name = sift_label_function(hood->function);

	if (hood->function->dso)
		sift_put_name_option(w, "dsos", name.dso);
	if (name.sym)
		sift_put_option(w, "symbols", name.sym);
	sift_put_string(w, " --sort=sym --call-graph=callee,0");
}

int sift_show_neighbours(struct sift_browser *browser, const struct sift_site *function)
{
	static const struct sift_screen screen = {
		"? help  Enter go to a caller or callee  Esc step back  a annotate  q back",
		"Among callers and callees:\n"
		"  arrows   move, and scroll sideways\n"
		"  Enter    put that function in the middle\n"
		"  Esc      go back to the one before\n"
		"A recursive function has the callers of its outermost frame, and the callees of its "
		"innermost.\n",
		update,
		draw,
		take,
		"report",
		spell,
	};
	struct neighbourhood hood = { 0 };
	int rc = sift_vec_push(&hood.trail, (struct visit){ function, sift_browser_profile(browser) })
	                 ? sift_browser_show(browser, &screen, &hood)
	                 : sift_no_memory(&browser->session->err);

	sift_vec_free(&hood.trail);
	sift_neighbours_free(&hood.neighbours);
	return rc;
}
