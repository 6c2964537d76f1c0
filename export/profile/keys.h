/* The sort keys of a profile as columns of text, laid out as perf lays them out. */
#pragma once

#include "decode/profile/keys.h"
#include "export/formats/unicode.h"

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_key_columns {
	const struct sift_key *keys[SIFT_KEYS]; /* in the order shown */
	size_t count;
	bool of_branches, has_short_addresses;
	const char *separator; /* between cells, which then have no padding; or NULL */

	size_t widths[SIFT_KEYS];
	struct sift_writer scratch; /* check it for failure at the end */
	struct sift_ruler ruler;
};

/* Starts a section, with each column as wide as its heading. */
void sift_key_columns_reset(struct sift_key_columns *columns);
void sift_key_columns_fit(struct sift_key_columns *columns, const struct sift_label *label);

const char *sift_key_columns_heading(const struct sift_key_columns *columns, size_t column);
/* The printable text of a cell, which lasts until the next call of any of these. */
struct sift_text sift_key_columns_cell(struct sift_key_columns *columns, size_t column,
                                       const struct sift_label *label);

/* Each of these ends a line. With @dots, it is the line below the headings. */
void sift_key_columns_put_headings(const struct sift_key_columns *columns, struct sift_writer *w, bool dots);
void sift_key_columns_put(struct sift_key_columns *columns, struct sift_writer *w,
                          const struct sift_label *label);
void sift_key_columns_free(struct sift_key_columns *columns);

/* The function's name; or, where that is unknown, its address, with leading zeros unless it @is_short. */
void sift_put_function(struct sift_writer *w, const struct sift_site_label *site, bool is_short);
