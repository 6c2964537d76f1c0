#include "export/sql/catalog.h"

#include "export/formats/plain.h"
#include "export/formats/unicode.h"
#include "export/schema/finishing.h"

#define TEXT_WIDTH 100

const struct sift_table sift_sql_schema_table = {
	"schema",
	"a column of a table or a view",
	SIFT_COLUMNS(SIFT_COLUMN("table", TEXT, "the name of its table"),
	             SIFT_COLUMN("kind", TEXT, "table or view"),
	             SIFT_COLUMN("table_description", TEXT, "what a row of that is"),
	             SIFT_COLUMN("column", TEXT, "its name"), SIFT_COLUMN("type", TEXT, "its declared type"),
	             SIFT_COLUMN("description", TEXT, "what it means"), ),
};

/* A database does not say what its tables mean, so they are known by their names. */
static const struct sift_table *described_table(const char *name)
{
	if (sift_starts_with(name, SIFT_TRACEPOINT_PREFIX))
		return &sift_any_tracepoint_table;
	return sift_registered_table(name);
}

static const char *doc_of_relation(const char *name)
{
	const struct sift_table *table = described_table(name);

	for (const struct sift_view *view = sift_perf_views; view->name; view++)
		if (!strcmp(view->name, name))
			return view->doc;
	return table ? table->doc : NULL;
}

static const char *doc_of_column(const struct sift_table *table, const char *name)
{
	for (size_t i = 0; table && i < table->width; i++)
		if (!strcmp(table->columns[i].name, name))
			return table->columns[i].doc;
	if (!strcmp(name, SIFT_RECORDING_ID))
		return sift_recording_id_column.doc;
	return table == &sift_any_tracepoint_table ? SIFT_FIELD_DOC : NULL;
}

static const char *keep_text(struct sift_sql_catalog *catalog, sqlite3_stmt *row, int column)
{
	const char *text = (const char *)sqlite3_column_text(row, column);

	return text ? sift_arena_text(&catalog->arena, sift_text_of(text)) : NULL;
}

/* These return SQLite's code. */

/* A view of a table that is missing has none. */
static int read_columns(struct sift_sql_catalog *catalog, sqlite3 *db, const char *database,
                        struct sift_sql_relation *relation)
{
	const struct sift_table *table = described_table(relation->name);
	struct sift_sql_column **last = &relation->columns;
	sqlite3_stmt *rows = NULL;
	int rc = sift_sqlite_prepare(
		db, sqlite3_mprintf("PRAGMA \"%w\".table_info(%Q)", database, relation->name), &rows);

	while (!rc && sqlite3_step(rows) == SQLITE_ROW) {
		struct sift_sql_column *column = sift_arena_new(&catalog->arena, *column);

		if (!column || !(column->name = keep_text(catalog, rows, 1)) ||
		    !(column->type = relation->is_view ? "" : keep_text(catalog, rows, 2))) {
			rc = SQLITE_NOMEM;
			break;
		}
		column->doc = doc_of_column(table, column->name);
		*last = column;
		last = &column->next;
	}
	sqlite3_finalize(rows);
	return rc == SQLITE_ERROR ? SQLITE_OK : rc;
}

static int add_relation(struct sift_sql_catalog *catalog, sqlite3_stmt *row, const char *database)
{
	struct sift_sql_relation relation = { .is_view = sqlite3_column_int(row, 1) };

	if (!(relation.full_name = relation.name = keep_text(catalog, row, 0)))
		return SQLITE_NOMEM;
	if (strcmp(database, "main") != 0 && strcmp(database, "temp") != 0)
		relation.full_name = sift_arena_printf(&catalog->arena, "%s.%s", database, relation.name);
	relation.doc = doc_of_relation(relation.name);
	if (!relation.full_name || !sift_vec_push(&catalog->relations, relation))
		return SQLITE_NOMEM;
	return read_columns(catalog, sqlite3_db_handle(row), database,
	                    &catalog->relations.at[catalog->relations.len - 1]);
}

static int read_database(struct sift_sql_catalog *catalog, sqlite3 *db, const char *database)
{
	sqlite3_stmt *rows = NULL;
	int rc = sift_sqlite_prepare(db,
	                             sqlite3_mprintf("SELECT name, type = 'view' FROM \"%w\".sqlite_master "
	                                             "WHERE type IN ('table', 'view') ORDER BY type, rowid",
	                                             database),
	                             &rows);
	int end;

	while (!rc && sqlite3_step(rows) == SQLITE_ROW)
		rc = add_relation(catalog, rows, database);
	end = sqlite3_finalize(rows);
	return rc ? rc : end;
}

int sift_sql_catalog_read(struct sift_sql_catalog *catalog, const struct sift_connection *connection,
                          struct sift_error *err)
{
	int rc;

	sift_vec_each(attachment, &connection->attached)
		if ((rc = read_database(catalog, connection->db, attachment->input.name)))
			return sift_sqlite_fail(connection->db, rc, "read", attachment->input.path, err);
	rc = read_database(catalog, connection->db, "temp");
	return rc ? sift_sqlite_fail(connection->db, rc, "read", SIFT_STORE_NAME, err) : 0;
}

void sift_sql_catalog_free(struct sift_sql_catalog *catalog)
{
	sift_vec_free(&catalog->relations);
	sift_arena_free(&catalog->arena);
}

int sift_sql_relation_put(struct sift_sink *sink, const struct sift_sql_relation *relation,
                          struct sift_error *err)
{
	for (const struct sift_sql_column *column = relation->columns; column; column = column->next)
		if (SIFT_ROW(sink, err, sift_string(relation->full_name),
		             sift_string(relation->is_view ? "view" : "table"), sift_string(relation->doc),
		             sift_string(column->name), sift_if(*column->type, sift_string(column->type)),
		             sift_string(column->doc)) < 0)
			return -1;
	return 0;
}

static void put_padded(struct sift_writer *w, const char *text, size_t width)
{
	sift_put_string(w, "  ");
	sift_put_printable(w, sift_text_of(text));
	sift_put_repeat(w, ' ', width - sift_min(strlen(text), width));
}

static void put_names(struct sift_writer *w, const struct sift_sql_column *column)
{
	for (size_t used = 0; column; column = column->next) {
		sift_put_string(w, used ? " " : "  ");
		sift_put_printable(w, sift_text_of(column->name));
		used += strlen(column->name) + 2;
		if (column->next && used + strlen(column->next->name) >= TEXT_WIDTH)
			used = 0;
		sift_put_string(w, !column->next ? "\n" : used ? "," : ",\n");
	}
}

void sift_sql_relation_put_text(struct sift_writer *w, const struct sift_sql_relation *relation, bool color)
{
	size_t width = 0;

	sift_put_string(w, color ? SIFT_BOLD : "");
	sift_put_printable(w, sift_text_of(relation->full_name));
	sift_putf(w, "%s%s%s\n", color ? SIFT_RESET : "", relation->doc ? ": " : "",
	          relation->doc ? relation->doc : "");
	if (relation->is_view) {
		put_names(w, relation->columns);
		return;
	}
	for (const struct sift_sql_column *column = relation->columns; column; column = column->next)
		width = sift_max(width, strlen(column->name));
	for (const struct sift_sql_column *column = relation->columns; column; column = column->next) {
		put_padded(w, column->name, width);
		put_padded(w, *column->type ? column->type : "any", column->doc ? strlen("INTEGER") : 0);
		if (column->doc)
			put_padded(w, column->doc, 0);
		sift_put_char(w, '\n');
	}
}
