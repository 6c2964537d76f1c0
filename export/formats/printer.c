#include "export/formats/printer.h"

#include "export/formats/json.h"
#include "export/formats/plain.h"

/* Nothing is mapped below the usual mmap_min_addr. Smaller numbers in hex are offsets and flags. */
#define LEAST_ADDRESS 0x10000

// NOLINTNEXTLINE(misc-no-recursion): cells nest only a few levels deep
static bool has_address(struct sift_value value)
{
	if (value.kind != SIFT_LIST && value.kind != SIFT_OBJECT)
		return value.kind == SIFT_HEX && value.u >= LEAST_ADDRESS;
	for (size_t i = 0; i < value.len; i++)
		if (has_address(value.kind == SIFT_LIST ? value.items[i] : value.members[i].value))
			return true;
	return false;
}

/* A raw address makes the output as private as the inputs. */
static void watch_addresses(const struct sift_printer *printer, const struct sift_value *cells)
{
	const struct sift_table *table = printer->sink.table;
	enum sift_audience *audience = printer->style.audience;
	bool shows_hidden = printer->style.format != SIFT_FORMAT_TEXT;

	for (size_t i = 0; *audience == SIFT_FOR_ANYONE && i < table->width; i++)
		if ((shows_hidden || table->columns[i].look != SIFT_LOOK_HIDDEN) && has_address(cells[i]))
			*audience = SIFT_FOR_READERS;
}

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

static void put_csv_text(const struct sift_printer *printer, struct sift_text text)
{
	struct sift_writer *w = printer->out;
	struct sift_text visible = sift_text_trim(text);
	bool quoted = needs_quotes(text);

	if (quoted)
		sift_put_char(w, '"');
	if (!printer->style.raw_csv && text.len &&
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

/* RFC 4180, with plain newlines. Null is an empty cell, and lists and objects are JSON. */
static void put_csv_cell(struct sift_printer *printer, size_t column, struct sift_value cell)
{
	if (cell.kind == SIFT_TEXT) {
		put_csv_text(printer, sift_value_text(cell));
	} else if (cell.kind == SIFT_LIST || cell.kind == SIFT_OBJECT) {
		printer->json.len = 0;
		sift_put_json(&printer->json, cell);
		put_csv_text(printer, sift_writer_text(&printer->json));
	} else if (cell.kind != SIFT_NULL) {
		sift_put_plain(printer->out, cell);
	}
	sift_put_char(printer->out, column + 1 < printer->sink.table->width ? ',' : '\n');
}

static int put_row(struct sift_sink *sink, const struct sift_value *cells, struct sift_error *err)
{
	struct sift_printer *printer = sift_container(sink, struct sift_printer, sink);

	if (printer->style.audience)
		watch_addresses(printer, cells);
	if (printer->style.format == SIFT_FORMAT_JSON)
		sift_put_json_row(printer->out, sink->table, cells);
	else if (printer->style.format == SIFT_FORMAT_CSV)
		for (size_t i = 0; i < sink->table->width; i++)
			put_csv_cell(printer, i, cells[i]);
	else if (!sift_grid_add(&printer->grid, cells))
		return sift_no_memory(err);
	return printer->json.error ? sift_no_memory(err) : sift_writer_check(printer->out, err);
}

struct sift_sink *sift_printer_begin(struct sift_printer *printer, struct sift_writer *out,
                                     const struct sift_table *table, const struct sift_style *style,
                                     struct sift_error *err)
{
	sift_printer_flush(printer);
	sift_printer_free(printer);
	*printer = (struct sift_printer){ { table, .put = put_row }, out, .style = *style };
	if (style->format == SIFT_FORMAT_CSV) {
		for (size_t i = 0; i < table->width; i++)
			put_csv_cell(printer, i, sift_string(table->columns[i].name));
	} else if (style->format == SIFT_FORMAT_TEXT) {
		printer->grid = (struct sift_grid){ .table = table, .out = out, .color = style->color };
		if (!sift_grid_begin(&printer->grid))
			return sift_no_memory_null(err);
	}
	return &printer->sink;
}

void sift_printer_flush(struct sift_printer *printer)
{
	sift_grid_flush(&printer->grid);
}

void sift_printer_free(struct sift_printer *printer)
{
	sift_writer_free(&printer->json);
	sift_grid_free(&printer->grid);
}
