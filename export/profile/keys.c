#include "export/profile/keys.h"

const char *sift_key_columns_heading(const struct sift_key_columns *columns, size_t column)
{
	const struct sift_key *key = columns->keys[column];

	return columns->of_branches && key->branch_heading ? key->branch_heading : key->heading;
}

void sift_put_function(struct sift_writer *w, const struct sift_site_label *site, bool is_short)
{
	if (!site->nameless) {
		sift_put_printable(w, sift_text_of(site->sym ? site->sym : "[unknown]"));
		sift_put_string(w, site->inlined ? " (inlined)" : "");
	} else {
		sift_put_string(w, "0x");
		sift_put_hex(w, site->addr, is_short ? 0 : 16, '0');
	}
}

struct sift_text sift_key_columns_cell(struct sift_key_columns *columns, size_t column,
                                       const struct sift_label *label)
{
	struct sift_key_text text = columns->keys[column]->label(label);

	columns->scratch.len = 0;
	if (*text.before)
		sift_put_string(&columns->scratch, text.before);
	if (text.name)
		sift_put_printable(&columns->scratch, sift_text_of(text.name));
	if (text.function)
		sift_put_function(&columns->scratch, text.function, columns->has_short_addresses);
	return sift_writer_text(&columns->scratch);
}

/* Leaves the cell in the scratch writer, and returns its width. */
static size_t measure(struct sift_key_columns *columns, size_t column, const struct sift_label *label)
{
	return sift_ruler_measure(&columns->ruler, sift_key_columns_cell(columns, column, label));
}

/* Such text is meant for programs, so as in perf a separator within a cell becomes a dot. */
static void put_separated(const struct sift_key_columns *columns, struct sift_writer *w,
                          struct sift_text cell)
{
	sift_put_string(w, columns->separator);
	for (cell = sift_text_trim(cell); cell.len;) {
		if (sift_text_skip(&cell, columns->separator)) {
			sift_put_char(w, '.');
		} else {
			sift_put_char(w, *cell.at++);
			cell.len--;
		}
	}
}

void sift_key_columns_reset(struct sift_key_columns *columns)
{
	for (size_t i = 0; i < columns->count; i++)
		columns->widths[i] = strlen(sift_key_columns_heading(columns, i));
}

/* The last column needs no padding, and one C++ name would stretch its heading over many lines. */
void sift_key_columns_fit(struct sift_key_columns *columns, const struct sift_label *label)
{
	for (size_t i = 0; i + 1 < columns->count; i++)
		columns->widths[i] = sift_max(columns->widths[i], measure(columns, i, label));
}

void sift_key_columns_put_headings(const struct sift_key_columns *columns, struct sift_writer *w, bool dots)
{
	for (size_t i = 0; i < columns->count; i++) {
		if (columns->separator) {
			put_separated(columns, w, sift_text_of(sift_key_columns_heading(columns, i)));
		} else if (dots) {
			sift_put_string(w, "  ");
			sift_put_repeat(w, '.', columns->widths[i]);
		} else {
			sift_putf(w, "  %-*s", (int)columns->widths[i], sift_key_columns_heading(columns, i));
		}
	}
	sift_put_char(w, '\n');
}

void sift_key_columns_put(struct sift_key_columns *columns, struct sift_writer *w,
                          const struct sift_label *label)
{
	size_t owed = 0;

	for (size_t i = 0; i < columns->count; i++) {
		size_t width = measure(columns, i, label);

		if (columns->separator) {
			put_separated(columns, w, sift_writer_text(&columns->scratch));
			continue;
		}
		sift_put_repeat(w, ' ', owed + 2);
		sift_put_text(w, sift_writer_text(&columns->scratch));
		owed = columns->widths[i] - sift_min(width, columns->widths[i]);
	}
	sift_put_char(w, '\n');
}

void sift_key_columns_free(struct sift_key_columns *columns)
{
	sift_writer_free(&columns->scratch);
	sift_ruler_free(&columns->ruler);
}
