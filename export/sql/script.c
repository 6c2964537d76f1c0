#include "export/sql/script.h"

#include "export/sql/diagnosis.h"

/* JSON cannot have a name twice. */
static const char *free_name(struct sift_sql_script *script, const struct sift_table *table, const char *name)
{
	for (size_t i = 0; name && i < table->width; i++)
		if (!strcmp(table->columns[i].name, name))
			return free_name(script, table, sift_arena_printf(&script->arena, "%s_", name));
	return name;
}

static bool describe_result(struct sift_sql_script *script, size_t width)
{
	struct sift_table *table = sift_arena_new(&script->arena, *table);
	struct sift_column *columns = sift_arena_alloc(&script->arena, width, sizeof *columns);

	if (!table || !columns ||
	    !(script->cells = sift_arena_alloc(&script->arena, width, sizeof *script->cells)))
		return false;
	*table = (struct sift_table){ .name = "result", .columns = columns };
	for (; table->width < width; table->width++) {
		const char *name = sqlite3_column_name(script->statement, table->width),
			   *type = sqlite3_column_decltype(script->statement, table->width);

		if (!name ||
		    !(name = free_name(script, table, sift_arena_text(&script->arena, sift_text_of(name)))))
			return false;
		columns[table->width] = (struct sift_column){
			.name = name,
			.kind = type && !strcmp(type, sift_sqlite_type(SIFT_HEX)) ? SIFT_HEX : SIFT_NULL
		};
	}
	script->table = table;
	return true;
}

/* Leaves no statement where there is only space or a comment. */
static int prepare(struct sift_sql_script *script)
{
	int rc;

	sqlite3_finalize(script->statement);
	script->start = script->end ? script->end : script->text;
	rc = sift_connection_prepare(script->connection, script->start, &script->statement, &script->end);
	if (rc || !script->statement)
		return rc;
	if (sqlite3_bind_parameter_count(script->statement))
		script->connection->refusal = "a parameter, such as ? or $name, has no value here";
	else if (script->wants_one_result && script->table && sqlite3_column_count(script->statement))
		script->connection->refusal = "CSV and JSON hold one table, and this is a second; use UNION "
					      "ALL, or run it by itself";
	return script->connection->refusal ? SQLITE_AUTH : SQLITE_OK;
}

int sift_sql_script_next(struct sift_sql_script *script)
{
	while (!script->end || *script->end) {
		int rc = prepare(script), width;

		if (rc)
			return sift_sql_diagnose(script, rc);
		if (!script->statement)
			continue;
		script->state = sqlite3_step(script->statement);
		if (script->state != SQLITE_ROW && script->state != SQLITE_DONE)
			return sift_sql_diagnose(script, script->state);
		if ((width = sqlite3_column_count(script->statement)))
			return describe_result(script, width) ? 1 : sift_no_memory(script->connection->err);
	}
	return 0;
}

int sift_sql_script_put(struct sift_sql_script *script, struct sift_sink *sink)
{
	const struct sift_table *table = script->table;
	struct sift_error *err = script->connection->err;

	for (; script->state == SQLITE_ROW; script->state = sqlite3_step(script->statement)) {
		for (size_t i = 0; i < table->width; i++) {
			struct sift_value *cell = &script->cells[i];

			if (!sift_sqlite_cell(sqlite3_column_value(script->statement, i), cell))
				return sift_no_memory(err);
			if (cell->kind == SIFT_INT)
				*cell = sift_stored_integer(table->columns[i].kind, cell->i);
		}
		if (sift_sink_put(sink, script->cells, table->width, err) < 0)
			return -1;
	}
	return script->state == SQLITE_DONE ? 0 : sift_sql_diagnose(script, script->state);
}

void sift_sql_script_free(struct sift_sql_script *script)
{
	sqlite3_finalize(script->statement);
	sift_arena_free(&script->arena);
}
