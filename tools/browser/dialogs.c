#include "tools/browser/dialogs.h"

#define SIDESTEP 16
#define FARTHEST_SHIFT 16384

bool sift_scroll_take(struct sift_scroll *scroll, int key, size_t count, int height)
{
	size_t page = height > 1 ? height : 1;

	switch (key) {
	case SIFT_KEY_UP:
		if (scroll->at)
			scroll->at--;
		break;
	case SIFT_KEY_DOWN:
		scroll->at++;
		break;
	case SIFT_KEY_PAGE_UP:
		scroll->at -= sift_min(scroll->at, page);
		scroll->top -= sift_min(scroll->top, page);
		break;
	case SIFT_KEY_PAGE_DOWN:
	case ' ':
		scroll->at += page;
		scroll->top += page;
		break;
	case SIFT_KEY_HOME:
		*scroll = (struct sift_scroll){ 0 };
		break;
	case SIFT_KEY_END:
		scroll->at = count;
		break;
	case SIFT_KEY_LEFT:
		scroll->shift -= scroll->shift ? SIDESTEP : 0;
		break;
	case SIFT_KEY_RIGHT:
		scroll->shift += scroll->shift < FARTHEST_SHIFT ? SIDESTEP : 0;
		break;
	default:
		return false;
	}
	sift_scroll_fit(scroll, count, height);
	return true;
}

void sift_scroll_fit(struct sift_scroll *scroll, size_t count, int height)
{
	size_t page = height > 1 ? height : 1;

	scroll->at = sift_min(scroll->at, count ? count - 1 : 0);
	scroll->top = sift_min(sift_min(scroll->top, scroll->at), count - sift_min(count, page));
	if (scroll->at >= scroll->top + page)
		scroll->top = scroll->at - page + 1;
}

void sift_scroll_jump(struct sift_scroll *scroll, size_t line, int height)
{
	size_t page = height > 1 ? height : 1;

	scroll->at = line;
	if (line < scroll->top || line >= scroll->top + page)
		scroll->top = line - sift_min(line, page / 2);
}

/* Takes as much of *@text as fits a row, up to a blank or a line feed. */
static struct sift_text next_row(const struct sift_terminal *terminal, struct sift_text *text)
{
	struct sift_text after = *text, line = sift_text_split(&after, '\n');
	/* Above the screen, nothing is drawn. */
	struct sift_pen pen = sift_pen_at(terminal, -1);
	size_t len = sift_max(line.len - sift_draw_text(&pen, SIFT_INK_PLAIN, line).len, 1);
	const char *blank;

	if (len >= line.len) {
		*text = after;
		return line;
	}
	blank = memrchr(line.at, ' ', len + 1);
	len = blank && blank > line.at ? (size_t)(blank - line.at) : len;
	*text = (struct sift_text){ text->at + len, text->len - len };
	sift_text_skip(text, " ");
	return (struct sift_text){ line.at, len };
}

static size_t count_rows(const struct sift_terminal *terminal, struct sift_text text)
{
	size_t count = 0;

	for (; text.len; count++)
		next_row(terminal, &text);
	return count;
}

void sift_draw_row(const struct sift_terminal *terminal, int y, enum sift_ink ink, struct sift_text text)
{
	struct sift_pen pen = sift_pen_at(terminal, y);

	sift_draw_cell(&pen, ink, text, pen.end);
}

void sift_draw_notice(const struct sift_terminal *terminal, struct sift_text text)
{
	for (int y = terminal->rows - (int)count_rows(terminal, text); text.len; y++)
		sift_draw_row(terminal, y, SIFT_INK_NOTICE, next_row(terminal, &text));
}

void sift_show_page(struct sift_terminal *terminal, const char *title, struct sift_text text)
{
	struct sift_scroll scroll = { 0 };

	for (int key = SIFT_KEY_NONE;; key = sift_terminal_key(terminal)) {
		struct sift_text rest = text;
		size_t count, tops;
		int height;

		sift_terminal_clear(terminal);
		height = terminal->rows - 2;
		count = count_rows(terminal, text);
		/* The cursor is the first row in sight. */
		tops = count - sift_min(count, sift_max(terminal->rows, 3) - 2) + 1;
		if (key != SIFT_KEY_NONE && !sift_scroll_take(&scroll, key, tops, height))
			return;
		sift_scroll_fit(&scroll, tops, height);
		sift_draw_row(terminal, 0, SIFT_INK_BAR, sift_text_of(title));
		for (int y = 1 - (int)scroll.at; rest.len && y <= height; y++) {
			struct sift_text row = next_row(terminal, &rest);

			if (y > 0)
				sift_draw_row(terminal, y, SIFT_INK_PLAIN, row);
		}
		sift_draw_row(
			terminal, terminal->rows - 1, SIFT_INK_BAR,
			sift_text_of(scroll.at + 1 < tops ? "Space for more, q to go back" : "q to go back"));
	}
}

int sift_show_menu(struct sift_terminal *terminal, const char *title, const struct sift_menu_item *items,
                   size_t count)
{
	struct sift_scroll scroll = { 0 };

	for (int key = SIFT_KEY_NONE;; key = sift_terminal_key(terminal)) {
		for (size_t i = 0; i < count; i++)
			if (key == items[i].key || (key == SIFT_KEY_ENTER && i == scroll.at))
				return items[i].key;
		if (key == SIFT_KEY_ESCAPE || key == SIFT_KEY_GONE || key == SIFT_KEY_LEFT || key == 'q')
			return SIFT_KEY_NONE;
		sift_terminal_clear(terminal);
		sift_scroll_take(&scroll, key, count, terminal->rows - 2);
		sift_scroll_fit(&scroll, count, terminal->rows - 2);
		for (size_t i = scroll.top; i < count; i++) {
			struct sift_pen pen = sift_pen_at(terminal, 1 + (int)(i - scroll.top));

			pen.is_chosen = i == scroll.at;
			sift_draw(&pen, SIFT_INK_BOLD, " %c  ", items[i].key);
			sift_draw_cell(&pen, SIFT_INK_PLAIN, sift_text_of(items[i].text), pen.end);
		}
		sift_draw_row(terminal, 0, SIFT_INK_BAR, sift_text_of(title));
		sift_draw_row(terminal, terminal->rows - 1, SIFT_INK_BAR,
		              sift_text_of("Enter to choose, Esc to go back"));
	}
}

static void edit(struct sift_answer *answer, int key)
{
	size_t len = strlen(answer->text);

	if (key == SIFT_KEY_ERASE_LINE) {
		len = 0;
	} else if (key == SIFT_KEY_BACKSPACE) {
		/* All the bytes of the last character. */
		while (len && (answer->text[--len] & 0xc0) == 0x80)
			continue;
	} else if (key >= ' ' && key <= UINT8_MAX && len + 1 < sizeof answer->text) {
		answer->text[len++] = (char)key;
	}
	answer->text[len] = '\0';
}

bool sift_ask(struct sift_terminal *terminal, const char *question, struct sift_answer *answer)
{
	for (;;) {
		struct sift_pen pen = sift_pen_at(terminal, terminal->rows - 1);
		int excess = (int)strlen(question) +
		             sift_terminal_measure(terminal, sift_text_of(answer->text)) + 2 - pen.end;
		int key;

		pen.x = excess > 0 ? -excess : 0;
		sift_draw(&pen, SIFT_INK_BOLD, "%s ", question);
		sift_draw(&pen, SIFT_INK_PLAIN, "%s", answer->text);
		sift_draw(&pen, SIFT_INK_BAR, " ");
		sift_draw_to(&pen, SIFT_INK_PLAIN, pen.end);
		key = sift_terminal_key(terminal);
		if (key == SIFT_KEY_ENTER || key == SIFT_KEY_ESCAPE || key == SIFT_KEY_GONE)
			return key == SIFT_KEY_ENTER;
		if (key == SIFT_KEY_NONE)
			sift_terminal_clear(terminal);
		edit(answer, key);
	}
}
