#include "export/formats/json.h"

#include <math.h>

#include "export/formats/plain.h"
#include "export/formats/unicode.h"

void sift_put_json_string(struct sift_writer *w, struct sift_text text)
{
	size_t start = 0;

	sift_put_char(w, '"');
	for (size_t at = 0; at < text.len; at++) {
		uint8_t c = text.at[at];

		if (c >= ' ' && c != '"' && c != '\\' && c != 0x7f)
			continue;
		sift_put_utf8(w, (struct sift_text){ text.at + start, at - start });
		if (c == '"' || c == '\\')
			sift_put(w, (char[]){ '\\', c }, 2);
		else if (c == '\n')
			sift_put_string(w, "\\n");
		else
			sift_putf(w, "\\u%04x", c);
		start = at + 1;
	}
	sift_put_utf8(w, (struct sift_text){ text.at + start, text.len - start });
	sift_put_char(w, '"');
}

static void put_member(struct sift_writer *w, size_t index, const char *name, struct sift_value value)
{
	if (index)
		sift_put_char(w, ',');
	if (name) {
		sift_put_json_string(w, sift_text_of(name));
		sift_put_char(w, ':');
	}
	sift_put_json(w, value);
}

void sift_put_json(struct sift_writer *w, struct sift_value value)
{
	bool is_list = value.kind == SIFT_LIST;

	if (value.kind == SIFT_NULL || (value.kind == SIFT_REAL && !isfinite(value.real))) {
		sift_put_string(w, "null");
	} else if (value.kind == SIFT_TEXT) {
		sift_put_json_string(w, sift_value_text(value));
	} else if (value.kind == SIFT_HEX || value.kind == SIFT_BLOB) {
		sift_put_char(w, '"');
		sift_put_plain(w, value);
		sift_put_char(w, '"');
	} else if (is_list || value.kind == SIFT_OBJECT) {
		sift_put_char(w, is_list ? '[' : '{');
		for (uint32_t i = 0; i < value.len; i++)
			put_member(w, i, is_list ? NULL : value.members[i].name,
			           is_list ? value.items[i] : value.members[i].value);
		sift_put_char(w, is_list ? ']' : '}');
	} else {
		sift_put_plain(w, value);
	}
}

void sift_put_json_row(struct sift_writer *w, const struct sift_table *table, const struct sift_value *cells)
{
	sift_put_char(w, '{');
	for (size_t i = 0; i < table->width; i++)
		put_member(w, i, table->columns[i].name, cells[i]);
	sift_put_string(w, "}\n");
}
