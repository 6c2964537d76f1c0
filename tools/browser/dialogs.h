/* What any screen is made of: a cursor in a list, a page of text, a menu and a question. */
#pragma once

#include "tools/browser/terminal.h"

/* All zeros is at the top. */
struct sift_scroll {
	size_t at, top;
	int shift; /* to the side, in columns */
};

/* Moves the cursor among @count lines, of which @height are in sight. False if @key is not for that. */
bool sift_scroll_take(struct sift_scroll *scroll, int key, size_t count, int height);
/* Brings the cursor into the list, and into sight. */
void sift_scroll_fit(struct sift_scroll *scroll, size_t count, int height);
/* Puts the cursor on @line, and that in the middle unless it is in sight. */
void sift_scroll_jump(struct sift_scroll *scroll, size_t line, int height);

/* Fills the row @y with @text, which is cut if need be. */
void sift_draw_row(const struct sift_terminal *terminal, int y, enum sift_ink ink, struct sift_text text);
/* Draws @text, wrapped, over the last rows of the screen. */
void sift_draw_notice(const struct sift_terminal *terminal, struct sift_text text);

/* Shows @text, wrapped, until a key that does not scroll. */
void sift_show_page(struct sift_terminal *terminal, const char *title, struct sift_text text);

struct sift_menu_item {
	int key; /* chooses it at once */
	const char *text;
};

/* Returns the key of the chosen item, or SIFT_KEY_NONE. */
int sift_show_menu(struct sift_terminal *terminal, const char *title, const struct sift_menu_item *items,
                   size_t count);

struct sift_answer {
	char text[256];
};

/* Lets the user edit @answer, in the last row. False if that is called off. */
bool sift_ask(struct sift_terminal *terminal, const char *question, struct sift_answer *answer);
