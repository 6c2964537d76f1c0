#include "export/sql/store.h"

/* Takes whole rows, and passes on the columns that are kept. */
struct copy {
	struct sift_stored stored;
	struct sift_sink sink, *narrow;
	size_t *picks;
	struct sift_value *cells;
};

static int put_row(struct sift_sink *sink, const struct sift_value *cells, struct sift_error *err)
{
	struct copy *copy = sift_container(sink, struct copy, sink);

	for (size_t i = 0; i < copy->stored.table.width; i++)
		copy->cells[i] = cells[copy->picks[i]];
	return copy->narrow->put(copy->narrow, copy->cells, err);
}

static struct sift_sink *begin_copy(struct sift_table_store *store, struct sift_database *database,
                                    const struct sift_table *table, sift_column_set columns,
                                    struct sift_error *err)
{
	struct copy *copy = sift_arena_new(&store->arena, *copy);
	struct sift_column *kept = sift_arena_alloc(&store->arena, table->width, sizeof *kept);
	size_t width = 0;

	if (!copy || !kept ||
	    !(copy->picks = sift_arena_alloc(&store->arena, table->width, sizeof *copy->picks)) ||
	    !(copy->cells = sift_arena_alloc(&store->arena, table->width, sizeof *copy->cells)))
		return sift_no_memory_null(err);
	for (size_t i = 0; i < table->width; i++) {
		if (sift_column_set_has(columns, i)) {
			kept[width] = table->columns[i];
			copy->picks[width++] = i;
		}
	}
	copy->stored = (struct sift_stored){
		.columns = columns, .table = { table->name, table->doc, kept, width, .keyed = table->keyed }
	};
	copy->sink = (struct sift_sink){ table, .put = put_row };
	copy->narrow = sift_database_add_table(database, &copy->stored.table, err);
	return copy->narrow ? &copy->sink : NULL;
}

int sift_table_store_fill(struct sift_table_store *store, const sift_column_set *wanted,
                          struct sift_error *err)
{
	struct sift_dataset *dataset = store->dataset;
	struct sift_request *requests =
		sift_arena_alloc(&store->arena, dataset->tables.len, sizeof *requests);
	struct sift_database *database;

	if (!requests || !sift_vec_extend(&store->by_id, dataset->tables.len) ||
	    !sift_vec_reserve(&store->databases, store->databases.len + 1))
		return sift_no_memory(err);
	if (!(database = sift_database_create(-1, SIFT_STORE_NAME, dataset->origin->jobs > 1, err)))
		return -1;
	store->databases.at[store->databases.len++] = database;
	for (size_t id = 0; id < dataset->tables.len; id++) {
		requests[id].columns = wanted[id];
		if (wanted[id] && !(requests[id].sink = begin_copy(
					    store, database, dataset->tables.at[id].table, wanted[id], err)))
			return -1;
	}
	if (sift_dataset_fill(dataset, requests, err) < 0 || sift_database_settle(database, err) < 0)
		return -1;
	for (size_t id = 0; id < dataset->tables.len; id++) {
		if (requests[id].sink) {
			store->by_id.at[id] = &sift_container(requests[id].sink, struct copy, sink)->stored;
			store->by_id.at[id]->db = sift_database_connection(database);
		}
	}
	return 0;
}

void sift_table_store_free(struct sift_table_store *store)
{
	sift_vec_each(database, &store->databases)
		sift_database_close(*database);
	sift_vec_free(&store->databases);
	sift_vec_free(&store->by_id);
	sift_arena_free(&store->arena);
}

static int add_index(sqlite3 *db, const struct sift_table *table, const struct sift_search *search)
{
	size_t equalities = sift_search_equalities(search),
	       count = sift_min(equalities + 1, search->term_count);
	sqlite3_str *sql;

	for (size_t i = 0; i < sift_max(equalities, 1); i++)
		if (!count || (table->keyed && !search->terms[i].column))
			return SQLITE_OK;
	sql = sqlite3_str_new(NULL);
	sqlite3_str_appendf(sql, "CREATE INDEX IF NOT EXISTS \"%w", table->name);
	for (size_t i = 0; i < count; i++)
		sqlite3_str_appendf(sql, " %d", search->terms[i].column);
	sqlite3_str_appendf(sql, "\" ON \"%w\" ", table->name);
	for (size_t i = 0; i < count; i++)
		sqlite3_str_appendf(sql, "%s\"%w\"", i ? ", " : "(",
		                    table->columns[search->terms[i].column].name);
	sqlite3_str_appendall(sql, ")");
	return sift_sqlite_execute(db, sqlite3_str_finish(sql));
}

static const char *const operators[] = {
	[SQLITE_INDEX_CONSTRAINT_EQ] = "=",  [SQLITE_INDEX_CONSTRAINT_LT] = "<",
	[SQLITE_INDEX_CONSTRAINT_LE] = "<=", [SQLITE_INDEX_CONSTRAINT_GT] = ">",
	[SQLITE_INDEX_CONSTRAINT_GE] = ">=",
};

static char *selection(const struct sift_table *table, const struct sift_search *search)
{
	sqlite3_str *sql = sqlite3_str_new(NULL);

	sqlite3_str_appendall(sql, "SELECT _rowid_");
	for (size_t i = 0; i < table->width; i++)
		if (sift_column_set_has(search->columns, i))
			sqlite3_str_appendf(sql, ", \"%w\"", table->columns[i].name);
	sqlite3_str_appendf(sql, " FROM \"%w\"", table->name);
	for (size_t i = 0; i < search->term_count; i++)
		sqlite3_str_appendf(sql, " %s \"%w\" %s ?", i ? "AND" : "WHERE",
		                    table->columns[search->terms[i].column].name,
		                    operators[search->terms[i].op]);
	if (search->order)
		sqlite3_str_appendf(sql, " ORDER BY \"%w\" %s",
		                    table->columns[search->terms[sift_search_equalities(search)].column].name,
		                    search->order < 0 ? "DESC" : "ASC");
	return sqlite3_str_finish(sql);
}

int sift_stored_prepare(const struct sift_stored *stored, const struct sift_table *table,
                        const struct sift_search *search, sqlite3_stmt **statement, struct sift_error *err)
{
	int rc = add_index(stored->db, table, search);

	if (rc == SQLITE_OK)
		rc = sift_sqlite_prepare(stored->db, selection(table, search), statement);
	return rc == SQLITE_OK ? 0 : sift_sqlite_fail(stored->db, rc, "write", SIFT_STORE_NAME, err);
}
