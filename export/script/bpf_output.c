/* What a BPF program wrote, as rows of bytes, and as a string if it is one. */
#include "export/script/line.h"

#define ROW 8

/* perf takes the bytes for Latin-1, which a terminal does not. */
static bool is_visible(const struct sift_page *page, uint8_t byte)
{
	return (byte >= ' ' && byte <= '~') || (byte >= 0xa0 && !page->is_terminal);
}

static void put_row(const struct sift_page *page, struct sift_bytes all, size_t start)
{
	struct sift_writer *w = page->out;
	size_t len = sift_min(ROW, all.len - start);

	sift_put_string(w, start ? "                  " : "      BPF output: ");
	sift_put_hex(w, start, 4, '0');
	sift_put_char(w, ':');
	for (size_t i = 0; i < len; i++) {
		sift_put_char(w, ' ');
		sift_put_hex(w, all.at[start + i], 2, '0');
	}
	sift_put_repeat(w, ' ', 3 * (ROW - len) + 2);
	for (size_t i = 0; i < len; i++)
		sift_put_char(w, is_visible(page, all.at[start + i]) ? all.at[start + i] : '.');
	sift_put_repeat(w, ' ', ROW - len);
	sift_put_char(w, '\n');
}

/* Visible characters, then at least one NUL, and nothing else. */
static bool is_string(const struct sift_page *page, struct sift_bytes bytes)
{
	size_t len = sift_text_in(bytes).len;

	for (size_t i = 0; i < bytes.len; i++)
		if (i < len ? !is_visible(page, bytes.at[i]) : bytes.at[i])
			return false;
	return len < bytes.len;
}

SIFT_PART(sift_part_bpf_output)
{
	struct sift_writer *w = script->page.out;
	struct sift_bytes raw = hit->event->sample.raw;

	sift_put_char(w, '\n');
	for (size_t start = 0; start < raw.len; start += ROW)
		put_row(&script->page, raw, start);
	if (is_string(&script->page, raw)) {
		sift_put_string(w, "      BPF string: \"");
		sift_put_text(w, sift_text_in(raw));
		sift_put_string(w, "\"\n");
	}
	return 0;
}
