/* The screen and the keyboard. Only this module knows ncurses, and any text that it is given stays text. */
#pragma once

#include <stdio.h>

#include "tools/session.h"
#include "tools/signals.h"

/* A key is a byte, or one of these. */
enum sift_keystroke {
	SIFT_KEY_TAB = '\t',
	SIFT_KEY_ENTER = '\n',
	SIFT_KEY_ERASE_LINE = 'U' - '@',
	SIFT_KEY_ESCAPE = 27,
	SIFT_KEY_BACKSPACE = 127,
	SIFT_KEY_UP = 256,
	SIFT_KEY_DOWN,
	SIFT_KEY_LEFT,
	SIFT_KEY_RIGHT,
	SIFT_KEY_PAGE_UP,
	SIFT_KEY_PAGE_DOWN,
	SIFT_KEY_HOME,
	SIFT_KEY_END,
	SIFT_KEY_BACK_TAB,
	SIFT_KEY_HELP,
	SIFT_KEY_NONE, /* the size has changed, or the key means nothing here */
	SIFT_KEY_GONE, /* so is the terminal, and every later key is this */
};

/* Without colour, each has a look that still tells it apart where that matters. */
enum sift_ink {
	SIFT_INK_PLAIN,
	SIFT_INK_BOLD,
	SIFT_INK_DIM,
	SIFT_INK_BAR,
	SIFT_INK_HOT,
	SIFT_INK_WARM,
	SIFT_INK_NOTICE,
	SIFT_INK_ACTIVITY,
	SIFT_INK_RANGE, /* of that */
	/* Of a flame graph's frames. Each kind has two shades. */
	SIFT_INK_USER,
	SIFT_INK_KERNEL = SIFT_INK_USER + 2,
	SIFT_INK_JIT = SIFT_INK_KERNEL + 2,
	SIFT_INK_UNKNOWN = SIFT_INK_JIT + 2,
	SIFT_INK_MATCH = SIFT_INK_UNKNOWN + 2,
	SIFT_INKS = SIFT_INK_MATCH + 2
};

struct sift_terminal {
	int rows, columns; /* as of the last sift_terminal_clear() */
	bool has_color, has_unicode;

	struct screen *screen;
	FILE *in, *out;
	struct sift_terminal_rescue rescue;
	bool is_gone;
};

/* Whether standard output is a terminal that can be drawn on, and there is a keyboard. It may warn. */
bool sift_terminal_is_usable(struct sift_session *session);
/* @terminal is all zeros, and must not move. Returns 0 or -1. Close it in either case. */
int sift_terminal_open(struct sift_terminal *terminal, struct sift_session *session);
void sift_terminal_close(struct sift_terminal *terminal);

void sift_terminal_clear(struct sift_terminal *terminal);
/* Shows what has been drawn, and waits for a key. */
int sift_terminal_key(struct sift_terminal *terminal);

/* Draws along one row, and cuts what passes its end. */
struct sift_pen {
	const struct sift_terminal *terminal;
	int y, x; /* what falls at a negative x is scrolled out of sight */
	int end;
	bool is_chosen; /* all is drawn as the cursor is */
};

static inline struct sift_pen sift_pen_at(const struct sift_terminal *terminal, int y)
{
	return (struct sift_pen){ terminal, y, .end = terminal->columns };
}

/* @text may hold any bytes. Returns what did not fit. */
struct sift_text sift_draw_text(struct sift_pen *pen, enum sift_ink ink, struct sift_text text);
SIFT_PRINTF(3) void sift_draw(struct sift_pen *pen, enum sift_ink ink, const char *format, ...);
/* Blanks, up to the column @x. */
void sift_draw_to(struct sift_pen *pen, enum sift_ink ink, int x);
/* Exactly @width columns: padded, or cut with a mark. */
void sift_draw_cell(struct sift_pen *pen, enum sift_ink ink, struct sift_text text, int width);
/* One column of a chart, filled to @share of its height. */
void sift_draw_level(struct sift_pen *pen, enum sift_ink ink, double share);
/* How many columns @text takes. */
int sift_terminal_measure(const struct sift_terminal *terminal, struct sift_text text);

enum sift_ink sift_ink_of_size(double percent);
