#include "export/formats/printer.h"

#include "export/formats/json.h"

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

static int put_row(struct sift_sink *sink, const struct sift_value *cells, struct sift_error *err)
{
	struct sift_printer *printer = sift_container(sink, struct sift_printer, sink);

	if (printer->style.audience)
		watch_addresses(printer, cells);
	if (printer->style.format == SIFT_FORMAT_JSON)
		sift_put_json_row(printer->out, sink->table, cells);
	else if (printer->style.format == SIFT_FORMAT_CSV)
		sift_csv_put_row(&printer->csv, printer->out, cells, sink->table->width);
	else if (!sift_grid_add(&printer->grid, cells))
		return sift_no_memory(err);
	return printer->csv.scratch.error ? sift_no_memory(err) : sift_writer_check(printer->out, err);
}

struct sift_sink *sift_printer_begin(struct sift_printer *printer, struct sift_writer *out,
                                     const struct sift_table *table, const struct sift_style *style,
                                     struct sift_error *err)
{
	sift_printer_flush(printer);
	sift_printer_free(printer);
	*printer = (struct sift_printer){ { table, .put = put_row }, out, *style, .csv.raw = style->raw_csv };
	if (style->format == SIFT_FORMAT_CSV) {
		sift_csv_put_header(&printer->csv, out, table);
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
	sift_writer_free(&printer->csv.scratch);
	sift_grid_free(&printer->grid);
}
