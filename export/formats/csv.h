/* Rows as CSV (RFC 4180, with plain newlines). Null is an empty cell, and lists and objects are JSON. */
#pragma once

#include "decode/pass/table.h"
#include "export/formats/writer.h"

struct sift_csv {
	bool raw; /* leave text that a spreadsheet would evaluate as it is */
	struct sift_writer scratch;
};

void sift_csv_put_header(const struct sift_csv *csv, struct sift_writer *w, const struct sift_table *table);
void sift_csv_put_row(struct sift_csv *csv, struct sift_writer *w, const struct sift_value *cells,
                      size_t width);
