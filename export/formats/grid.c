#include "export/formats/grid.h"

#include "export/formats/plain.h"

#define PAGE_CELLS (128 * 1024)
#define PAGE_BYTES (4 * SIFT_MIB)
#define GUTTER 2
/* One long cell may stick out, rather than push the later columns off the screen in every row. */
#define WIDEST 100

struct sift_grid_cell {
	size_t end; /* in the page */
	uint32_t width;
	bool is_rule;
	const char *color;
};

struct sift_grid_column {
	size_t index; /* in the table */
	size_t width;
	bool is_numeric; /* and so aligned to the right */
	bool has_text;   /* only kept for a column of no declared kind */
};

static bool is_numeric(enum sift_kind kind)
{
	return kind == SIFT_INT || kind == SIFT_UINT || kind == SIFT_HEX || kind == SIFT_REAL;
}

/* Makes a cell of what has been written to the page since @start. */
static bool end_cell(struct sift_grid *grid, struct sift_grid_column *column, size_t start, const char *color)
{
	struct sift_text page = sift_writer_text(&grid->page);
	struct sift_grid_cell cell = { .end = page.len, .color = grid->color ? color : NULL };

	if (grid->page.error)
		return false;
	cell.width =
		sift_ruler_measure(&grid->ruler, (struct sift_text){ page.at + start, page.len - start });
	column->width = sift_max(column->width, sift_min(cell.width, WIDEST));
	return sift_vec_push(&grid->cells, cell);
}

bool sift_grid_begin(struct sift_grid *grid)
{
	for (size_t i = 0; i < grid->table->width; i++) {
		const struct sift_column *column = &grid->table->columns[i];
		size_t start = grid->page.len;

		if (column->look == SIFT_LOOK_HIDDEN)
			continue;
		sift_put_printable(&grid->page, sift_text_of(column->title ? column->title : column->name));
		if (!sift_vec_push(&grid->columns,
		                   (struct sift_grid_column){ i, .is_numeric = is_numeric(column->kind) }) ||
		    !end_cell(grid, &grid->columns.at[grid->columns.len - 1], start, SIFT_BOLD))
			return false;
	}
	return true;
}

/* Returns the cell's colour, or NULL. */
static const char *put_cell(struct sift_writer *w, enum sift_look look, struct sift_value value)
{
	if (look == SIFT_LOOK_PLAIN || !is_numeric(value.kind)) {
		sift_put_plain(w, value);
		return value.kind == SIFT_NULL ? SIFT_DIM : NULL;
	}
	if (look == SIFT_LOOK_TIME) {
		sift_put_seconds(w, value.u, 0, 9);
		return NULL;
	}
	if (look == SIFT_LOOK_PERCENT) {
		sift_putf(w, "%.1f%%", value.real);
		return NULL;
	}
	if (look == SIFT_LOOK_CHANGE) {
		sift_put_string(w, value.i < 0 ? "-" : value.i ? "+" : "");
		sift_put_duration(w, value.i < 0 ? -value.u : value.u);
		return value.i < 0 ? SIFT_GREEN : value.i ? SIFT_RED : NULL;
	}
	sift_put_duration(w, value.u);
	if (look != SIFT_LOOK_DELAY || value.u < SIFT_MS)
		return NULL;
	return value.u < 10 * SIFT_MS ? SIFT_YELLOW : SIFT_RED;
}

bool sift_grid_add(struct sift_grid *grid, const struct sift_value *cells)
{
	sift_vec_each(column, &grid->columns) {
		const struct sift_column *described = &grid->table->columns[column->index];
		size_t start = grid->page.len;

		if (described->kind == SIFT_NULL) {
			column->has_text |= cells[column->index].kind == SIFT_TEXT;
			column->is_numeric = !column->has_text &&
			                     (column->is_numeric || is_numeric(cells[column->index].kind));
		}
		if (!end_cell(grid, column, start,
		              put_cell(&grid->page, described->look, cells[column->index])))
			return false;
	}
	if (grid->cells.len >= PAGE_CELLS || grid->page.len >= PAGE_BYTES)
		sift_grid_flush(grid);
	return true;
}

bool sift_grid_add_rule(struct sift_grid *grid)
{
	for (size_t i = 0; i < grid->columns.len; i++)
		if (!sift_vec_push(&grid->cells,
		                   (struct sift_grid_cell){ .end = grid->page.len, .is_rule = true }))
			return false;
	return true;
}

/* Spaces are owed rather than written, so that no line ends in them. */
static void put_row(struct sift_grid *grid, const struct sift_grid_cell *cell, size_t start)
{
	struct sift_writer *out = grid->out;
	size_t owed = 0;

	sift_vec_each(column, &grid->columns) {
		size_t slack = cell->is_rule ? 0 : column->width - sift_min(cell->width, column->width);

		owed += column->is_numeric ? slack : 0;
		if (cell->end > start || cell->is_rule) {
			sift_put_repeat(out, ' ', owed);
			sift_put_string(out, cell->color ? cell->color : "");
			sift_put(out, grid->page.at + start, cell->end - start);
			sift_put_string(out, cell->color ? SIFT_RESET : "");
			sift_put_repeat(out, '-', cell->is_rule ? column->width : 0);
			owed = 0;
		}
		owed += GUTTER + (column->is_numeric ? 0 : slack);
		start = cell++->end;
	}
	sift_put_char(out, '\n');
}

void sift_grid_flush(struct sift_grid *grid)
{
	/* A page that could not grow has lost its text. */
	if (grid->page.error)
		grid->cells.len = 0;
	for (size_t i = 0; i + grid->columns.len <= grid->cells.len && i < grid->cells.len;
	     i += grid->columns.len)
		put_row(grid, &grid->cells.at[i], i ? grid->cells.at[i - 1].end : 0);
	grid->cells.len = grid->page.len = 0;
}

void sift_grid_free(struct sift_grid *grid)
{
	sift_writer_free(&grid->page);
	sift_vec_free(&grid->cells);
	sift_vec_free(&grid->columns);
	sift_ruler_free(&grid->ruler);
}
