#include "tools/browser/terminal.h"

#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <unistd.h>
#include <wchar.h>

#include "export/formats/plain.h"
#include "export/formats/unicode.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <term.h>
/* term.h makes a macro of every capability's name. */
#undef columns

/* Esc also begins the keys that send several bytes. This is long enough for those to arrive over ssh. */
#define ESCAPE_DELAY_MS 50
#define USUAL_COLOR (-1)

static const struct look {
	attr_t plain, with_color;
	short foreground, background, rich_background; /* the last where there are 256 colours */
} looks[SIFT_INKS] = {
	[SIFT_INK_PLAIN] = { A_NORMAL, A_NORMAL, USUAL_COLOR, USUAL_COLOR, USUAL_COLOR },
	[SIFT_INK_BOLD] = { A_BOLD, A_BOLD, USUAL_COLOR, USUAL_COLOR, USUAL_COLOR },
	[SIFT_INK_DIM] = { A_DIM, A_DIM, USUAL_COLOR, USUAL_COLOR, USUAL_COLOR },
	[SIFT_INK_BAR] = { A_REVERSE, A_NORMAL, COLOR_WHITE, COLOR_BLUE, 24 },
	[SIFT_INK_HOT] = { A_BOLD, A_NORMAL, COLOR_RED, USUAL_COLOR, USUAL_COLOR },
	[SIFT_INK_WARM] = { A_NORMAL, A_NORMAL, COLOR_GREEN, USUAL_COLOR, USUAL_COLOR },
	[SIFT_INK_NOTICE] = { A_REVERSE | A_BOLD, A_NORMAL, COLOR_BLACK, COLOR_YELLOW, 222 },
	[SIFT_INK_ACTIVITY] = { A_NORMAL, A_NORMAL, COLOR_CYAN, USUAL_COLOR, USUAL_COLOR },
	[SIFT_INK_RANGE] = { A_REVERSE, A_NORMAL, COLOR_YELLOW, COLOR_BLUE, 24 },
	[SIFT_INK_USER] = { A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_YELLOW, 221 },
	[SIFT_INK_USER + 1] = { A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_YELLOW, 186 },
	[SIFT_INK_KERNEL] = { A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_RED, 209 },
	[SIFT_INK_KERNEL + 1] = { A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_RED, 216 },
	[SIFT_INK_JIT] = { A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_GREEN, 114 },
	[SIFT_INK_JIT + 1] = { A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_GREEN, 150 },
	[SIFT_INK_UNKNOWN] = { A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_WHITE, 248 },
	[SIFT_INK_UNKNOWN + 1] = { A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_WHITE, 252 },
	[SIFT_INK_MATCH] = { A_UNDERLINE | A_BOLD, A_NORMAL, COLOR_BLACK, COLOR_MAGENTA, 177 },
	[SIFT_INK_MATCH + 1] = { A_UNDERLINE | A_BOLD, A_NORMAL, COLOR_BLACK, COLOR_MAGENTA, 183 },
};

/* NULL if the terminal lacks it. */
static const char *capability(const char *name)
{
	const char *text = tigetstr(name);

	return (intptr_t)text == -1 ? NULL : text;
}

/* Standard input may be the recording. */
static int open_keyboard(const struct sift_session *session)
{
	return isatty(session->io->in) ? fcntl(session->io->in, F_DUPFD_CLOEXEC, 0)
	                               : open("/dev/tty", O_RDONLY | O_CLOEXEC);
}

bool sift_terminal_is_usable(struct sift_session *session)
{
	const char *name = getenv("TERM");
	bool can_draw;
	int fd, status;

	if (!session->out_is_terminal || !name || !strcmp(name, "dumb") || (fd = open_keyboard(session)) < 0)
		return false;
	close(fd);
	if (setupterm(name, session->io->out, &status) != OK) {
		sift_warn(&session->console,
		          "this machine does not know TERM=%s, so this is text; for the browser, try "
		          "TERM=xterm",
		          name);
		return false;
	}
	can_draw = capability("cup");
	del_curterm(cur_term);
	return can_draw;
}

static void prepare_rescue(struct sift_terminal_rescue *rescue)
{
	static const char *const undoings[] = { "sgr0", "cnorm", "rmkx", "rmcup" };

	for (size_t i = 0; i < SIFT_COUNT(undoings); i++) {
		const char *text = capability(undoings[i]);
		size_t len = strlen(rescue->reset);

		/* A $ begins a delay, which is for ncurses to carry out. */
		if (text)
			snprintf(rescue->reset + len, sizeof rescue->reset - len, "%.*s",
			         (int)strcspn(text, "$"), text);
	}
}

static bool start_colors(void)
{
	if (!has_colors() || start_color() == ERR || use_default_colors() == ERR || COLOR_PAIRS <= SIFT_INKS)
		return false;
	for (int ink = 1; ink < SIFT_INKS; ink++)
		init_pair(ink, looks[ink].foreground,
		          COLORS >= 256 ? looks[ink].rich_background : looks[ink].background);
	return true;
}

static FILE *stream_of(int fd, const char *mode)
{
	FILE *stream = fd < 0 ? NULL : fdopen(fd, mode);

	if (fd >= 0 && !stream)
		close(fd);
	return stream;
}

int sift_terminal_open(struct sift_terminal *terminal, struct sift_session *session)
{
	terminal->rescue.fd = session->io->out;
	setlocale(LC_CTYPE, "");
	terminal->has_unicode = !strcmp(nl_langinfo(CODESET), "UTF-8");
	if (tcgetattr(session->io->out, &terminal->rescue.modes) ||
	    !(terminal->in = stream_of(open_keyboard(session), "r")) ||
	    !(terminal->out = stream_of(fcntl(session->io->out, F_DUPFD_CLOEXEC, 0), "w")))
		return sift_fail(&session->err, SIFT_IO, "cannot use the terminal: %s; try --stdio",
		                 strerror(errno));
	sift_signals_guard_terminal(&terminal->rescue);
	if (!(terminal->screen = newterm(NULL, terminal->out, terminal->in)))
		return sift_fail(&session->err, SIFT_IO, "cannot draw on this terminal; try --stdio");
	prepare_rescue(&terminal->rescue);
	terminal->has_color = session->style.color && start_colors();
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	return 0;
}

void sift_terminal_close(struct sift_terminal *terminal)
{
	if (terminal->screen) {
		endwin();
		delscreen(terminal->screen);
	}
	sift_signals_guard_terminal(NULL);
	if (terminal->in)
		fclose(terminal->in);
	if (terminal->out)
		fclose(terminal->out);
	setlocale(LC_CTYPE, "C");
}

void sift_terminal_clear(struct sift_terminal *terminal)
{
	erase();
	getmaxyx(stdscr, terminal->rows, terminal->columns);
}

int sift_terminal_key(struct sift_terminal *terminal)
{
	static const int meanings[][2] = {
		{ KEY_UP, SIFT_KEY_UP },
		{ KEY_DOWN, SIFT_KEY_DOWN },
		{ KEY_LEFT, SIFT_KEY_LEFT },
		{ KEY_RIGHT, SIFT_KEY_RIGHT },
		{ KEY_PPAGE, SIFT_KEY_PAGE_UP },
		{ KEY_NPAGE, SIFT_KEY_PAGE_DOWN },
		{ KEY_HOME, SIFT_KEY_HOME },
		{ KEY_END, SIFT_KEY_END },
		{ KEY_BTAB, SIFT_KEY_BACK_TAB },
		{ KEY_F(1), SIFT_KEY_HELP },
		{ KEY_ENTER, SIFT_KEY_ENTER },
		{ '\r', SIFT_KEY_ENTER },
		{ KEY_BACKSPACE, SIFT_KEY_BACKSPACE },
		{ '\b', SIFT_KEY_BACKSPACE },
	};
	int key;

	errno = 0;
	key = terminal->is_gone ? ERR : getch();
	if (key == ERR && errno != EINTR) {
		terminal->is_gone = true;
		return SIFT_KEY_GONE;
	}
	if (key == 'L' - '@') {
		clearok(curscr, true);
		return SIFT_KEY_NONE;
	}
	for (size_t i = 0; i < SIFT_COUNT(meanings); i++)
		if (key == meanings[i][0])
			return meanings[i][1];
	return key >= 0 && key <= UINT8_MAX ? key : SIFT_KEY_NONE;
}

/* What the terminal shows for some bytes of text. */
struct glyph {
	wchar_t shown[sizeof "\\xff"];
	size_t len;
	int width;
};

/* As in our other text, a byte that cannot be shown is spelt out. */
static struct glyph first_glyph(const struct sift_terminal *terminal, struct sift_text text)
{
	struct glyph glyph = { { (uint8_t)*text.at }, 1, 1 };
	uint32_t code;

	if (*text.at >= ' ' && *text.at <= '~')
		return glyph;
	glyph.len = terminal->has_unicode ? sift_utf8_decode(text, &code) : 0;
	if (glyph.len && !sift_is_control(code) && (glyph.width = wcwidth(code)) >= 0) {
		glyph.shown[0] = code;
		return glyph;
	}
	glyph.len = 1;
	glyph.width = swprintf(glyph.shown, SIFT_COUNT(glyph.shown), L"\\x%02x", (uint8_t)*text.at);
	return glyph;
}

int sift_terminal_measure(const struct sift_terminal *terminal, struct sift_text text)
{
	int width = 0;

	for (size_t at = 0; at < text.len && width < INT16_MAX;) {
		struct glyph glyph = first_glyph(terminal, (struct sift_text){ text.at + at, text.len - at });

		width += glyph.width;
		at += glyph.len;
	}
	return width;
}

static void dip(const struct sift_pen *pen, enum sift_ink ink)
{
	if (pen->is_chosen)
		attr_set(A_REVERSE, 0, NULL);
	else if (pen->terminal->has_color)
		attr_set(looks[ink].with_color, ink, NULL);
	else
		attr_set(looks[ink].plain, 0, NULL);
}

struct sift_text sift_draw_text(struct sift_pen *pen, enum sift_ink ink, struct sift_text text)
{
	bool has_base = false; /* for a mark that has no width of its own to join */

	dip(pen, ink);
	while (text.len) {
		struct glyph glyph = first_glyph(pen->terminal, text);

		if (pen->x + glyph.width > pen->end)
			break;
		if (glyph.width)
			has_base = pen->x >= 0 && mvaddwstr(pen->y, pen->x, glyph.shown) == OK;
		else if (has_base)
			addwstr(glyph.shown);
		pen->x += glyph.width;
		text = (struct sift_text){ text.at + glyph.len, text.len - glyph.len };
	}
	return text;
}

void sift_draw(struct sift_pen *pen, enum sift_ink ink, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	sift_draw_text(pen, ink, sift_text_of(text));
}

void sift_draw_to(struct sift_pen *pen, enum sift_ink ink, int x)
{
	dip(pen, ink);
	for (; pen->x < x && pen->x < pen->end; pen->x++)
		if (pen->x >= 0)
			mvaddch(pen->y, pen->x, ' ');
}

void sift_draw_cell(struct sift_pen *pen, enum sift_ink ink, struct sift_text text, int width)
{
	struct sift_pen cell = *pen;
	int end = pen->x + width < pen->end ? pen->x + width : pen->end;
	bool is_cut = sift_terminal_measure(pen->terminal, text) > end - pen->x && end - pen->x > 1;

	cell.end = end - is_cut;
	sift_draw_text(&cell, ink, text);
	cell.end = end;
	if (is_cut)
		sift_draw(&cell, ink, pen->terminal->has_unicode ? "…" : "~");
	sift_draw_to(&cell, ink, end);
	pen->x = cell.x;
}

void sift_draw_level(struct sift_pen *pen, enum sift_ink ink, double share)
{
	static const char *const blocks[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	int level = share > 0 ? (int)ceil(fmin(share, 1) * 8) : 0;

	if (pen->terminal->has_unicode)
		sift_draw(pen, ink, "%s", blocks[level]);
	else
		sift_draw(pen, ink, "%c", " _.:-=+*#"[level]);
}

enum sift_ink sift_ink_of_size(double percent)
{
	const char *color = sift_color_of_size(percent);

	return !color ? SIFT_INK_PLAIN : strcmp(color, SIFT_RED) ? SIFT_INK_WARM : SIFT_INK_HOT;
}
