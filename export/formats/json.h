/* Values as JSON. Addresses and masks are "0x…" strings, and blobs are strings of hex digits. */
#pragma once

#include "decode/pass/table.h"
#include "export/formats/writer.h"

void sift_put_json(struct sift_writer *w, struct sift_value value);
void sift_put_json_string(struct sift_writer *w, struct sift_text text);
/* One object, on one line. */
void sift_put_json_row(struct sift_writer *w, const struct sift_table *table, const struct sift_value *cells);
