#include "export/formats/inserter.h"

/* Old versions of SQLite allow a statement 999 parameters. */
#define STATEMENT_CELLS 800
#define STATEMENT_ROWS 100

size_t sift_inserter_rows(const struct sift_table *table)
{
	return sift_max(sift_min(STATEMENT_CELLS / table->width, STATEMENT_ROWS), 1);
}

static int prepare(const struct sift_inserter *inserter, size_t rows, size_t width, sqlite3_stmt **statement)
{
	const struct sift_table *table = inserter->table;
	sqlite3_str *sql = sqlite3_str_new(NULL);

	/* With OR FAIL, SQLite keeps no journal by which to undo the statement. */
	sqlite3_str_appendf(sql, "INSERT OR FAIL INTO \"%w\" ", table->name);
	for (size_t i = 0; i < table->width; i++)
		if (i >= 64 || !(inserter->omitted >> i & 1))
			sqlite3_str_appendf(sql, "%s\"%w\"", i ? "," : "(", table->columns[i].name);
	for (size_t i = 0; i < rows * width; i++)
		sqlite3_str_appendall(sql, i % width ? ",?" : i ? "),(?" : ") VALUES (?");
	sqlite3_str_appendall(sql, ")");
	return sift_sqlite_prepare(inserter->db, sqlite3_str_finish(sql), statement);
}

/* It cannot fail, since nothing is copied. A kernel address turns negative, as in perf's export. */
static inline void bind(sqlite3_stmt *statement, int at, const struct sift_value *cell)
{
	if (sift_kind_is_integer(cell->kind))
		sqlite3_bind_int64(statement, at, cell->i);
	else if (cell->kind == SIFT_TEXT)
		sqlite3_bind_text(statement, at, cell->text, cell->len, SQLITE_STATIC);
	else if (cell->kind == SIFT_BLOB)
		sqlite3_bind_blob(statement, at, cell->blob, cell->len, SQLITE_STATIC);
	else if (cell->kind == SIFT_REAL)
		sqlite3_bind_double(statement, at, cell->real);
	else
		sqlite3_bind_null(statement, at);
}

static int insert(const struct sift_inserter *inserter, struct sift_insert *with,
                  const struct sift_value *cells, size_t rows, size_t width)
{
	int rc = with->statement ? SQLITE_OK : prepare(inserter, rows, width, &with->statement);
	struct sift_value *bound = with->bound;

	if (rc != SQLITE_OK)
		return rc;
	if (!bound && !(bound = with->bound = sift_zalloc(rows * width, sizeof *bound)))
		return SQLITE_NOMEM;
	/* Bindings last, and many cells are the same as before. */
	for (size_t i = 0; i < rows * width; i++) {
		if (cells[i].u != bound[i].u || cells[i].kind != bound[i].kind ||
		    cells[i].kind >= SIFT_TEXT) {
			bind(with->statement, i + 1, &cells[i]);
			bound[i] = cells[i];
		}
	}
	sqlite3_step(with->statement);
	return sqlite3_reset(with->statement);
}

/* Given null, SQLite takes the key after the highest, and need not search for a row that has it. */
static void imply_keys(struct sift_inserter *inserter, struct sift_batch *batch, size_t width)
{
	for (size_t at = 0; at < batch->cells.len; at += width) {
		int64_t key = batch->cells.at[at].i;

		if (key <= inserter->highest_key)
			continue;
		if (key - 1 == inserter->highest_key)
			batch->cells.at[at] = sift_null();
		inserter->highest_key = key;
	}
}

int sift_inserter_put(struct sift_inserter *inserter, struct sift_batch *batch, uint64_t omitted)
{
	size_t rows = sift_inserter_rows(inserter->table), at = 0;
	size_t width = inserter->table->width - __builtin_popcountll(omitted);
	int rc = SQLITE_OK;

	if (omitted != inserter->omitted)
		sift_inserter_free(inserter);
	inserter->omitted = omitted;
	if (inserter->table->keyed)
		imply_keys(inserter, batch, width);
	for (; !rc && at + rows * width <= batch->cells.len; at += rows * width)
		rc = insert(inserter, &inserter->many, batch->cells.at + at, rows, width);
	for (; !rc && at < batch->cells.len; at += width)
		rc = insert(inserter, &inserter->one, batch->cells.at + at, 1, width);
	sift_batch_clear(batch);
	return rc;
}

void sift_inserter_free(struct sift_inserter *inserter)
{
	sqlite3_finalize(inserter->one.statement);
	sqlite3_finalize(inserter->many.statement);
	sift_free(inserter->one.bound);
	sift_free(inserter->many.bound);
	inserter->one = inserter->many = (struct sift_insert){ 0 };
}
