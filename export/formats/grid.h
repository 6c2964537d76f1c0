/*
 * Rows as text in aligned columns. Rows are held back a page at a time to learn the widths, which only ever
 * grow, so a table of any length needs little memory.
 */
#pragma once

#include "decode/pass/table.h"
#include "export/formats/unicode.h"
#include "reader/base/vec.h"

/* Starts with: struct sift_grid grid = { .table = ..., .out = ..., .color = ... }. */
struct sift_grid {
	const struct sift_table *table;
	struct sift_writer *out;
	bool color;

	struct sift_writer page; /* the text of the cells held back */
	SIFT_VEC(struct sift_grid_cell) cells;
	SIFT_VEC(struct sift_grid_column) columns;
	struct sift_ruler ruler;
};

/* These return false when out of memory. */
bool sift_grid_begin(struct sift_grid *grid);
bool sift_grid_add(struct sift_grid *grid, const struct sift_value *cells);
/* Draws a line across the table. */
bool sift_grid_add_rule(struct sift_grid *grid);

/* Writes the rows held back. */
void sift_grid_flush(struct sift_grid *grid);
void sift_grid_free(struct sift_grid *grid);
