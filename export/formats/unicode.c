#include "export/formats/unicode.h"

#include <wchar.h>

size_t sift_utf8_decode(struct sift_text text, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	uint8_t lead = *text.at;
	size_t len = lead < 0xc0 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : lead < 0xf8 ? 4 : 0;

	*code = lead;
	if (lead < 0x80)
		return 1;
	if (!len || len > text.len)
		return 0;
	*code &= 0x7f >> len;
	for (size_t i = 1; i < len; i++) {
		if ((text.at[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (text.at[i] & 0x3f);
	}
	return *code >= least[len] && *code <= 0x10ffff && (*code < 0xd800 || *code > 0xdfff) ? len : 0;
}

/* C0, DEL and C1; then the separators and the marks that reverse the direction of all that follows. */
bool sift_is_control(uint32_t code)
{
	return code < ' ' || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

/* The length of the start of @text that needs no change. */
static inline size_t clean_length(struct sift_text text, bool printable)
{
	size_t at = 0;

	while (at < text.len) {
		uint32_t code;
		size_t len = 1;

		if (sift_unlikely((uint8_t)(text.at[at] - ' ') > '~' - ' ')) {
			len = sift_utf8_decode((struct sift_text){ text.at + at, text.len - at }, &code);
			if (!len || (printable && sift_is_control(code)))
				break;
		}
		at += len;
	}
	return at;
}

bool sift_utf8_is_valid(struct sift_text text)
{
	return clean_length(text, false) == text.len;
}

static inline void put_cleaned(struct sift_writer *w, struct sift_text text, bool printable)
{
	for (;;) {
		size_t len = clean_length(text, printable);

		sift_put(w, text.at, len);
		if (len == text.len)
			return;
		sift_put_string(w, printable ? "\\x" : "\xef\xbf\xbd");
		if (printable)
			sift_put_hex(w, (uint8_t)text.at[len], 2, '0');
		text = (struct sift_text){ text.at + len + 1, text.len - len - 1 };
	}
}

void sift_put_utf8(struct sift_writer *w, struct sift_text text)
{
	put_cleaned(w, text, false);
}

void sift_put_printable(struct sift_writer *w, struct sift_text text)
{
	put_cleaned(w, text, true);
}

static size_t width_of(struct sift_ruler *ruler, uint32_t code)
{
	locale_t before;
	int width;

	if (!ruler->utf8 && !(ruler->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)))
		return 1;
	before = uselocale(ruler->utf8);
	width = wcwidth(code);
	uselocale(before);
	return width < 0 ? 1 : width;
}

size_t sift_ruler_measure(struct sift_ruler *ruler, struct sift_text text)
{
	size_t width = 0;

	for (size_t at = 0; at < text.len;) {
		struct sift_text rest = { text.at + at, text.len - at };
		uint32_t code = (uint8_t)*rest.at;

		at += code < 0x80 ? 1 : sift_max(1, sift_utf8_decode(rest, &code));
		width += code < 0x80 ? 1 : width_of(ruler, code);
	}
	return width;
}

void sift_ruler_free(struct sift_ruler *ruler)
{
	if (ruler->utf8)
		freelocale(ruler->utf8);
	ruler->utf8 = NULL;
}
