#include "export/formats/csv.h"

#include "export/formats/json.h"
#include "export/formats/plain.h"
#include "export/formats/unicode.h"

static bool is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

/* Empty text is quoted too, to tell it from null. */
static bool needs_quotes(struct sift_text text)
{
	for (size_t i = 0; i < text.len; i++)
		if (text.at[i] == ',' || text.at[i] == '"' || (uint8_t)text.at[i] < ' ')
			return true;
	return !text.len;
}

static void put_text(const struct sift_csv *csv, struct sift_writer *w, struct sift_text text)
{
	struct sift_text visible = sift_text_trim(text);
	bool quoted = needs_quotes(text);

	if (quoted)
		sift_put_char(w, '"');
	if (!csv->raw && text.len &&
	    (is_one_of(*text.at, "\t\r") || (visible.len && is_one_of(*visible.at, "=+-@"))))
		sift_put_char(w, '\'');
	while (text.len) {
		const char *end = text.at + text.len;
		struct sift_text piece = sift_text_split(&text, '"');

		sift_put_utf8(w, piece);
		if (piece.at + piece.len < end)
			sift_put_string(w, "\"\"");
	}
	if (quoted)
		sift_put_char(w, '"');
}

void sift_csv_put_header(const struct sift_csv *csv, struct sift_writer *w, const struct sift_table *table)
{
	for (size_t i = 0; i < table->width; i++) {
		put_text(csv, w, sift_text_of(table->columns[i].name));
		sift_put_char(w, i + 1 < table->width ? ',' : '\n');
	}
}

void sift_csv_put_row(struct sift_csv *csv, struct sift_writer *w, const struct sift_value *cells,
                      size_t width)
{
	for (size_t i = 0; i < width; i++) {
		if (cells[i].kind == SIFT_TEXT) {
			put_text(csv, w, sift_value_text(cells[i]));
		} else if (cells[i].kind == SIFT_LIST || cells[i].kind == SIFT_OBJECT) {
			csv->scratch.len = 0;
			sift_put_json(&csv->scratch, cells[i]);
			put_text(csv, w, sift_writer_text(&csv->scratch));
		} else if (cells[i].kind != SIFT_NULL) {
			sift_put_plain(w, cells[i]);
		}
		sift_put_char(w, i + 1 < width ? ',' : '\n');
	}
}
