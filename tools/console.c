#include "tools/console.h"

#include <stdarg.h>
#include <stdio.h>

#include "export/formats/plain.h"
#include "export/formats/unicode.h"
#include "reader/base/clock.h"
#include "reader/base/file.h"
#include "tools/digest.h"

#define FIRST_DRAW_NS (500 * SIFT_MS)
#define REDRAW_NS (100 * SIFT_MS)
#define BAR_WIDTH 30
#define CLEAR_LINE "\r\033[K"

void sift_console_clear(struct sift_console *console)
{
	if (console->showing_progress)
		sift_write_all(console->fd, CLEAR_LINE, strlen(CLEAR_LINE));
	console->showing_progress = false;
}

static void say(struct sift_console *console, const char *color, const char *label, const char *text)
{
	struct sift_writer w = sift_writer_to(console->fd, "standard error");
	char buffer[4096];

	sift_console_clear(console);
	w.outlet = console->outlet;
	w.at = buffer;
	w.cap = sizeof buffer;
	sift_putf(&w, "%sperfsift: %s%s", console->color ? color : "", label,
	          console->color ? SIFT_RESET : "");
	sift_put_printable(&w, sift_text_of(text));
	sift_put_char(&w, '\n');
	sift_writer_flush(&w);
}

void sift_warn_line(struct sift_console *console, const char *line, bool is_first)
{
	if (console->fd >= 0 && !console->hides_warnings)
		say(console, SIFT_YELLOW, is_first ? "warning: " : "  ", line);
	if (console->digest)
		sift_digest_add(console->digest, console->path, line, is_first);
	if (console->transcript) {
		struct sift_writer *w = console->transcript;

		if (w->len)
			sift_put_string(w, is_first ? "\n" : w->at[w->len - 1] == ':' ? " " : "; ");
		sift_put_printable(w, sift_text_of(line));
	}
}

void sift_warn(struct sift_console *console, const char *format, ...)
{
	char text[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	sift_warn_line(console, text, true);
}

void sift_note(struct sift_console *console, const char *format, ...)
{
	char text[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	say(console, "", "", text);
}

void sift_console_error(struct sift_console *console, const char *text)
{
	say(console, SIFT_RED, "", text);
}

static bool is_time_to_draw(struct sift_console *console)
{
	uint64_t ns = sift_clock_ns(CLOCK_MONOTONIC_COARSE);
	bool due = console->next_draw_ns && ns >= console->next_draw_ns;

	if (due || !console->next_draw_ns)
		console->next_draw_ns = ns + (due ? REDRAW_NS : FIRST_DRAW_NS);
	return due;
}

void sift_console_progress(struct sift_console *console, uint64_t done, uint64_t total)
{
	char line[128], bar[BAR_WIDTH + 1] = "";
	double share = total ? (double)sift_min(done, total) / total : 0;

	if (!console->wants_progress || !is_time_to_draw(console))
		return;
	memset(bar, '#', (size_t)(share * BAR_WIDTH));
	if (total)
		snprintf(line, sizeof line, CLEAR_LINE "reading [%-*s] %3d%%", BAR_WIDTH, bar,
		         (int)(share * 100));
	else
		snprintf(line, sizeof line, CLEAR_LINE "read %.1f MB", done / 1e6);
	console->showing_progress = sift_write_all(console->fd, line, strlen(line));
}
