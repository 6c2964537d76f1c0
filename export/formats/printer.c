#include "export/formats/printer.h"

#include "export/formats/json.h"

static int put_text_row(struct sift_sink *sink, const struct sift_value *cells, struct sift_error *err)
{
	struct sift_printer *printer = sift_container(sink, struct sift_printer, sink);

	return sift_grid_add(&printer->grid, cells) ? sift_writer_check(printer->out, err)
	                                            : sift_no_memory(err);
}

static int put_csv_row(struct sift_sink *sink, const struct sift_value *cells, struct sift_error *err)
{
	struct sift_printer *printer = sift_container(sink, struct sift_printer, sink);

	sift_csv_put_row(&printer->csv, printer->out, cells, sink->table->width);
	return sift_writer_check(&printer->csv.scratch, err) < 0 ? -1 : sift_writer_check(printer->out, err);
}

static int put_json_row(struct sift_sink *sink, const struct sift_value *cells, struct sift_error *err)
{
	struct sift_printer *printer = sift_container(sink, struct sift_printer, sink);

	sift_put_json_row(printer->out, sink->table, cells);
	return sift_writer_check(printer->out, err);
}

struct sift_sink *sift_printer_begin(struct sift_printer *printer, struct sift_writer *out,
                                     const struct sift_table *table, const struct sift_style *style,
                                     struct sift_error *err)
{
	sift_printer_flush(printer);
	sift_printer_free(printer);
	*printer = (struct sift_printer){ .sink = { table, .put = put_json_row },
		                          .out = out,
		                          .csv.raw = style->raw_csv };
	if (style->format == SIFT_FORMAT_CSV) {
		printer->sink.put = put_csv_row;
		sift_csv_put_header(&printer->csv, out, table);
	} else if (style->format == SIFT_FORMAT_TEXT) {
		printer->sink.put = put_text_row;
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
