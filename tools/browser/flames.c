/* The flame graph, with a row for each level of calls and the largest callees at the left. */
#include <math.h>

#include "decode/profile/focus.h"
#include "tools/browser/state.h"

struct frame {
	const struct sift_site *function; /* NULL for the root */
	struct sift_weight weight;
	uint32_t depth, caller;
	double start, end; /* as shares of the width */
	double next_start; /* of its callees, while they are laid out */
};

struct flames {
	SIFT_VEC(const struct sift_site *) trunk; /* the functions down to the one that is zoomed into */
	const struct sift_profile *profile;       /* that those belong to */
	struct sift_call_tree tree;
	SIFT_VEC(struct frame) frames; /* each is followed by its callees. All are at least one column wide */
	int columns;                   /* that they were made for */
	size_t at;
	uint32_t lowest; /* the depth of the last row */
};

static bool add_frame(struct flames *flames, const struct sift_tree_node *node, size_t caller)
{
	struct frame *outer = &flames->frames.at[caller];
	double share = outer->weight.period ? (double)node->weight.period / (double)outer->weight.period : 0;
	struct frame frame = { node->function, node->weight, node->depth + 1, caller,
		               .start = outer->next_start };

	frame.end = frame.start + (node->depth < flames->trunk.len ? 1 : share * (outer->end - outer->start));
	frame.next_start = frame.start;
	outer->next_start = frame.end;
	return sift_vec_push(&flames->frames, frame);
}

static int lay_out(struct flames *flames, struct sift_browser *browser)
{
	const struct sift_forest *forest = sift_browser_forest(browser);
	size_t caller = 0;

	if (!forest)
		return -1;
	flames->columns = browser->terminal.columns;
	flames->tree.least_share = 1.0 / flames->columns;
	flames->frames.len = 0;
	if (!sift_call_tree_of_forest(&flames->tree, sift_browser_profile(browser), forest, flames->trunk.at,
	                              flames->trunk.len) ||
	    !sift_vec_push(&flames->frames,
	                   (struct frame){ .weight = forest->nodes.at[forest->root].total, .end = 1 }))
		return sift_no_memory(&browser->session->err);
	sift_vec_each(node, &flames->tree.nodes) {
		while (flames->frames.at[caller].depth > node->depth)
			caller = flames->frames.at[caller].caller;
		if (!add_frame(flames, node, caller))
			return sift_no_memory(&browser->session->err);
		caller = flames->frames.len - 1;
	}
	/* The view may have lost the stacks that were zoomed into. */
	if (flames->frames.len <= flames->trunk.len) {
		flames->trunk.len = flames->frames.len - 1;
		return lay_out(flames, browser);
	}
	flames->at = flames->trunk.len;
	flames->lowest = flames->trunk.len ? flames->trunk.len - 1 : 0;
	return 0;
}

static enum sift_outcome update(void *state, struct sift_browser *browser)
{
	struct flames *flames = state;

	if (flames->profile != sift_browser_profile(browser))
		flames->trunk.len = 0;
	flames->profile = sift_browser_profile(browser);
	return lay_out(flames, browser);
}

static int column_of(const struct flames *flames, double share)
{
	return (int)lround(share * flames->columns);
}

static bool is_in_sight(const struct flames *flames, const struct frame *frame)
{
	return column_of(flames, frame->end) > column_of(flames, frame->start);
}

/* A filter of code hides nothing here, but marks what passes it. */
static bool is_match(const struct flames *flames, const struct frame *frame)
{
	const struct sift_focus *focus = &flames->profile->options.focus;

	return frame->function && sift_site_filter_is_set(&focus->sites) &&
	       sift_focus_has_site(focus, frame->function);
}

static enum sift_ink ink_of(const struct flames *flames, const struct frame *frame)
{
	const struct sift_site *function = frame->function;
	enum sift_ink ink = SIFT_INK_UNKNOWN;

	if (is_match(flames, frame))
		ink = SIFT_INK_MATCH;
	else if (function && function->dso)
		ink = function->dso->is_kernel ? SIFT_INK_KERNEL
		      : function->dso->is_jit  ? SIFT_INK_JIT
		                               : SIFT_INK_USER;
	return ink + frame->depth % 2;
}

static struct sift_text name_of(struct sift_browser *browser, const struct frame *frame)
{
	return frame->function ? sift_function_text(browser, frame->function) : sift_text_of("all");
}

static void draw_frame(const struct flames *flames, struct sift_browser *browser, const struct frame *frame,
                       int y)
{
	struct sift_pen pen = { &browser->terminal, y, column_of(flames, frame->start),
		                column_of(flames, frame->end), frame == &flames->frames.at[flames->at] };

	sift_draw(&pen, ink_of(flames, frame),
	          pen.is_chosen                   ? ">"
	          : browser->terminal.has_unicode ? "▏"
	                                          : "|");
	sift_draw_cell(&pen, ink_of(flames, frame), name_of(browser, frame), pen.end - pen.x);
}

static void draw_details(const struct flames *flames, struct sift_browser *browser)
{
	const struct frame *frame = &flames->frames.at[flames->at];
	struct sift_pen pen = sift_pen_at(&browser->terminal, browser->top);

	sift_draw(&pen, SIFT_INK_BOLD, "%.2f%%", sift_browser_percent(browser, frame->weight.period));
	sift_draw(&pen, SIFT_INK_PLAIN, " (%s)  ", sift_period_phrase(browser, frame->weight.period).text);
	sift_draw_text(&pen, SIFT_INK_BOLD, name_of(browser, frame));
	if (frame->function && frame->function->dso && frame->function->symbol)
		sift_draw(&pen, SIFT_INK_PLAIN, " in %s", frame->function->dso->short_name);
}

static int draw(void *state, struct sift_browser *browser)
{
	struct flames *flames = state;
	uint32_t height = browser->height > 1 ? browser->height - 1 : 0, depth;

	if (flames->columns != browser->terminal.columns && lay_out(flames, browser) < 0)
		return -1;
	depth = flames->frames.at[flames->at].depth;
	/* Some callees of the chosen frame stay in sight. */
	flames->lowest = sift_min(flames->lowest, depth);
	if (depth + height / 4 >= flames->lowest + height)
		flames->lowest = sift_min(depth, depth + height / 4 + 1 - height);
	sift_vec_each(frame, &flames->frames)
		if (frame->depth >= flames->lowest && frame->depth < flames->lowest + height &&
		    is_in_sight(flames, frame))
			draw_frame(flames, browser, frame,
			           browser->top + (int)(height + flames->lowest - frame->depth));
	draw_details(flames, browser);
	browser->subject = sift_subject_of(flames->frames.at[flames->at].function);
	return 0;
}

static void move_sideways(struct flames *flames, int step)
{
	for (size_t i = flames->at + step; i < flames->frames.len; i += step) {
		if (flames->frames.at[i].depth == flames->frames.at[flames->at].depth &&
		    is_in_sight(flames, &flames->frames.at[i])) {
			flames->at = i;
			return;
		}
	}
}

static enum sift_outcome go_to_match(struct flames *flames, struct sift_browser *browser)
{
	for (size_t step = 1; step <= flames->frames.len; step++) {
		size_t i = (flames->at + step) % flames->frames.len;

		if (is_match(flames, &flames->frames.at[i])) {
			flames->at = i;
			return SIFT_TAKEN;
		}
	}
	return sift_browser_tell(browser, "No frame that is wide enough to draw matches. Search with /.");
}

static enum sift_outcome zoom_in(struct flames *flames, struct sift_browser *browser)
{
	const struct frame *frames = flames->frames.at;

	flames->trunk.len = 0;
	if (!sift_vec_extend(&flames->trunk, frames[flames->at].depth))
		return sift_no_memory(&browser->session->err);
	for (size_t i = flames->at; i; i = frames[i].caller)
		flames->trunk.at[frames[i].depth - 1] = frames[i].function;
	return lay_out(flames, browser);
}

static enum sift_outcome take(void *state, struct sift_browser *browser, int key)
{
	struct flames *flames = state;
	const struct frame *frame = &flames->frames.at[flames->at];

	switch (key) {
	case SIFT_KEY_UP:
		flames->at += flames->at + 1 < flames->frames.len && frame[1].depth > frame->depth;
		return SIFT_TAKEN;
	case SIFT_KEY_DOWN:
		flames->at = frame->caller;
		return SIFT_TAKEN;
	case SIFT_KEY_LEFT:
	case SIFT_KEY_RIGHT:
		move_sideways(flames, key == SIFT_KEY_LEFT ? -1 : 1);
		return SIFT_TAKEN;
	case SIFT_KEY_PAGE_UP:
	case SIFT_KEY_PAGE_DOWN:
		for (int i = 0; i < browser->height / 2; i++)
			take(flames, browser, key == SIFT_KEY_PAGE_UP ? SIFT_KEY_UP : SIFT_KEY_DOWN);
		return SIFT_TAKEN;
	case SIFT_KEY_ENTER:
		return zoom_in(flames, browser);
	case SIFT_KEY_ESCAPE:
		if (!flames->trunk.len)
			return SIFT_LEAVE;
		flames->trunk.len = 0;
		return lay_out(flames, browser);
	case 'n':
		return go_to_match(flames, browser);
	default:
		return key == 'f' ? SIFT_LEAVE : SIFT_PASSED_ON;
	}
}

static void spell(void *state SIFT_UNUSED, struct sift_browser *browser SIFT_UNUSED, struct sift_writer *w)
{
	sift_put_option(w, "output", "flames.html");
}

int sift_show_flames(struct sift_browser *browser)
{
	static const struct sift_screen screen = {
		"? help  arrows move  Enter zoom in  Esc out  / search  n next match  q back",
		"In the flame graph:\n"
		"  Up, Down go to the largest callee, or to the caller; also PgUp and PgDn\n"
		"  Left, Right  go along the row\n"
		"  Enter    zoom into the frame\n"
		"  Esc      zoom out\n"
		"  n        go to the next frame that /, d or k has marked\n"
		"Frames that would be narrower than a column appear when you zoom in.\n",
		update,
		draw,
		take,
		"flamegraph",
		spell,
	};
	struct flames flames = { 0 };
	int rc = sift_browser_show(browser, &screen, &flames);

	sift_vec_free(&flames.trunk);
	sift_vec_free(&flames.frames);
	sift_call_tree_free(&flames.tree);
	return rc;
}
