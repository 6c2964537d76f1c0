/* A sink that writes one table as text, CSV or JSON. */
#pragma once

#include "export/formats/grid.h"
#include "export/formats/permissions.h"

enum sift_format {
	SIFT_FORMAT_TEXT,
	SIFT_FORMAT_CSV,
	SIFT_FORMAT_JSON
};

struct sift_style {
	enum sift_format format;
	bool color;
	bool raw_csv;                 /* leave text that a spreadsheet would evaluate as it is */
	enum sift_audience *audience; /* of the file, which a row with a raw address narrows; or NULL */
};

/* All zeros is a printer with no table, which can be flushed and freed. */
struct sift_printer {
	struct sift_sink sink;
	struct sift_writer *out;
	struct sift_style style;
	struct sift_writer json; /* a cell of CSV, before it is quoted */
	struct sift_grid grid;
};

/* Ends any earlier table, and starts @table. Returns the sink for its rows, or NULL. */
struct sift_sink *sift_printer_begin(struct sift_printer *printer, struct sift_writer *out,
                                     const struct sift_table *table, const struct sift_style *style,
                                     struct sift_error *err);
/* Passes the rows that text holds back on to the writer. */
void sift_printer_flush(struct sift_printer *printer);
void sift_printer_free(struct sift_printer *printer);
