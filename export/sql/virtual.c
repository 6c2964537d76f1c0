#include "export/sql/virtual.h"

#include "export/schema/finishing.h"
#include "export/sql/lookup.h"
#include "export/sql/scan.h"

/* What the present statement does with a table. */
struct use {
	sift_column_set columns; /* none if it has no plan to read it */
	bool was_read;
};

/* A search of one table. SQLite knows it by its number, which is from 1. */
struct plan {
	struct plan_key {
		struct sift_search search;
		uint64_t table_id;
	} key;
	int number;
	struct sift_lookup *lookup; /* of the latest copy; or NULL */
};

struct sift_virtual {
	struct sift_dataset *dataset;
	struct sift_error *err;
	struct use *uses;            /* by table id */
	struct sift_request *wanted; /* likewise; only for store() */
	struct sift_keyed plans;
	struct sift_table_store store;
	SIFT_VEC(struct sift_lookup *) lookups;
	struct cursor *spare; /* since a subquery opens a cursor for each row */
	struct sift_arena arena;
};

struct table {
	sqlite3_vtab base;
	struct sift_virtual *all;
	const struct sift_table *described;
	size_t id;
};

struct cursor {
	sqlite3_vtab_cursor base;
	bool at_end;
	struct sift_bounds bounds;
	struct sift_scan *scan;
	const struct sift_value *row;

	/* Or else: */
	const struct sift_lookup *lookup;
	struct sift_found left;
	uint32_t number, visits;

	struct cursor *next;
};

static struct table *table_of(const struct cursor *cursor)
{
	return sift_container(cursor->base.pVtab, struct table, base);
}

/* Its one argument is the table's id. */
static int connect_table(sqlite3 *db, void *context, int count, const char *const *arguments,
                         sqlite3_vtab **base, char **message SIFT_UNUSED)
{
	struct sift_virtual *all = context;
	struct table *table = sift_arena_new(&all->arena, *table);

	if (!table)
		return SQLITE_NOMEM;
	*table = (struct table){ .all = all, .id = strtoul(arguments[count - 1], NULL, 10) };
	table->described = all->dataset->tables.at[table->id].table;
	*base = &table->base;
	return sift_sqlite_declare(db, table->described, "");
}

/* xCreate must differ from xConnect, or SQLite makes the module eponymous. */
static int create_table(sqlite3 *db, void *context, int count, const char *const *arguments,
                        sqlite3_vtab **base, char **message)
{
	return connect_table(db, context, count, arguments, base, message);
}

static int forget_table(sqlite3_vtab *base SIFT_UNUSED)
{
	return SQLITE_OK;
}

static int plan_search(sqlite3_vtab *base, sqlite3_index_info *info)
{
	struct table *table = sift_container(base, struct table, base);
	struct sift_virtual *all = table->all;
	struct plan_key key = { sift_search_plan(info, table->described), table->id };
	struct plan *plan = sift_keyed_get(&all->plans, &key, sizeof key, sizeof *plan);

	if (!plan)
		return SQLITE_NOMEM;
	if (!plan->number)
		plan->number = all->plans.all.len;
	info->idxNum = plan->number;
	/* A table with no column could not be stored. */
	all->uses[table->id].columns |= key.search.columns | 1;
	return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **opened)
{
	struct sift_virtual *all = sift_container(base, struct table, base)->all;
	struct cursor *cursor = all->spare ? all->spare : sift_arena_new(&all->arena, *cursor);

	if (!cursor)
		return SQLITE_NOMEM;
	all->spare = cursor->next;
	*opened = &cursor->base;
	return SQLITE_OK;
}

static void end_search(struct cursor *cursor)
{
	sift_scan_end(cursor->scan);
	cursor->scan = NULL;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
	struct cursor *cursor = sift_container(base, struct cursor, base);
	struct sift_virtual *all = table_of(cursor)->all;

	end_search(cursor);
	cursor->next = all->spare;
	all->spare = cursor;
	return SQLITE_OK;
}

static bool is_within_bounds(const struct cursor *cursor)
{
	sift_vec_each(bound, &cursor->bounds)
		if (!sift_bound_admits(
			    bound, sift_stored_cell(cursor->lookup->stored, cursor->number, bound->column)))
			return false;
	return true;
}

static int next_row(sqlite3_vtab_cursor *base)
{
	struct cursor *cursor = sift_container(base, struct cursor, base);
	int rc;

	if (cursor->scan) {
		rc = sift_scan_next(cursor->scan, &cursor->row);
		cursor->at_end = rc <= 0;
		return rc < 0 ? SQLITE_ERROR : SQLITE_OK;
	}
	do {
		cursor->at_end =
			!sift_found_take(&cursor->left, cursor->lookup->search.order < 0, &cursor->number);
		sift_stored_relax(cursor->lookup->stored, ++cursor->visits);
	} while (!cursor->at_end && !is_within_bounds(cursor));
	return SQLITE_OK;
}

/* Whether the statement will read a short table that takes a whole pass, which others may as well share. */
static bool needs_whole_pass(const struct sift_virtual *all)
{
	for (size_t id = 0; id < all->dataset->tables.len; id++) {
		const struct sift_dataset_table *entry = &all->dataset->tables.at[id];

		if (all->uses[id].columns && !entry->table->is_long && !entry->analysis->runs_alone &&
		    !sift_table_store_find(&all->store, id, 0))
			return true;
	}
	return false;
}

/* The same pass stores the other tables that the statement has yet to read. NULL on failure. */
static const struct sift_stored *store(const struct table *table, sift_column_set columns)
{
	struct sift_virtual *all = table->all;

	all->uses[table->id] = (struct use){ all->uses[table->id].columns | columns, false };
	for (size_t id = 0; id < all->dataset->tables.len; id++) {
		const struct sift_stored *stored = sift_table_store_find(&all->store, id, 0);
		struct use use = all->uses[id];

		if (!use.columns || use.was_read || sift_table_store_find(&all->store, id, use.columns))
			all->wanted[id].columns = 0;
		else if (all->dataset->tables.at[id].table->is_long)
			all->wanted[id].columns = use.columns | (stored ? stored->columns : 0);
		else
			all->wanted[id].columns = SIFT_ALL_COLUMNS;
	}
	return sift_table_store_fill(&all->store, all->wanted, all->err) < 0
	               ? NULL
	               : sift_table_store_find(&all->store, table->id, columns);
}

/* NULL on failure. */
static const struct sift_lookup *lookup_for(struct sift_virtual *all, struct plan *plan,
                                            const struct sift_stored *stored)
{
	struct sift_lookup *lookup;

	if (plan->lookup && plan->lookup->source == stored)
		return plan->lookup;
	if (!(lookup = sift_arena_new(&all->arena, *lookup)) || !sift_vec_push(&all->lookups, lookup))
		return sift_no_memory_null(all->err);
	if (sift_lookup_build(lookup, stored, &plan->key.search, all->err) < 0)
		return NULL;
	return plan->lookup = lookup;
}

static int begin_search(sqlite3_vtab_cursor *base, int number, const char *unused SIFT_UNUSED,
                        int count SIFT_UNUSED, sqlite3_value **values)
{
	struct cursor *cursor = sift_container(base, struct cursor, base);
	const struct table *table = table_of(cursor);
	struct sift_virtual *all = table->all;
	struct plan *plan = all->plans.all.at[number - 1];
	const struct sift_search *search = &plan->key.search;
	const struct sift_stored *stored = sift_table_store_find(&all->store, table->id, search->columns);

	end_search(cursor);
	sift_bounds_set(&cursor->bounds, search, table->described, values);
	if (!stored && table->described->is_long && !all->uses[table->id].was_read && !search->order &&
	    !needs_whole_pass(all)) {
		all->uses[table->id].was_read = true;
		cursor->scan =
			sift_scan_begin(all->dataset, table->id, search->columns, &cursor->bounds, all->err);
		return cursor->scan ? next_row(base) : SQLITE_ERROR;
	}
	if (!stored && !(stored = store(table, search->columns)))
		return SQLITE_ERROR;
	if (!(cursor->lookup = lookup_for(all, plan, stored)))
		return SQLITE_ERROR;
	cursor->left = sift_lookup_find(cursor->lookup, values, &cursor->bounds);
	return next_row(base);
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
	return sift_container(base, struct cursor, base)->at_end;
}

static int get_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
	const struct cursor *cursor = sift_container(base, struct cursor, base);

	sift_sqlite_result(result,
	                   cursor->scan ? cursor->row[column]
	                                : sift_stored_cell(cursor->lookup->stored, cursor->number, column));
	return SQLITE_OK;
}

static int get_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
	const struct cursor *cursor = sift_container(base, struct cursor, base);
	const struct sift_table *table = table_of(cursor)->described;

	if (cursor->scan)
		*rowid = cursor->row[table->width].i;
	else
		*rowid = table->keyed ? sift_stored_cell(cursor->lookup->stored, cursor->number, 0).i
		                      : sift_stored_number(cursor->lookup->stored, cursor->number);
	return SQLITE_OK;
}

static const sqlite3_module module = {
	.xCreate = create_table,
	.xConnect = connect_table,
	.xDisconnect = forget_table,
	.xDestroy = forget_table,
	.xBestIndex = plan_search,
	.xOpen = open_cursor,
	.xClose = close_cursor,
	.xFilter = begin_search,
	.xNext = next_row,
	.xEof = is_at_end,
	.xColumn = get_column,
	.xRowid = get_rowid,
};

int sift_virtual_create(struct sift_virtual **tables, sqlite3 *db, const char *name,
                        struct sift_dataset *dataset, struct sift_error *err)
{
	struct sift_virtual *all = *tables = sift_zalloc(1, sizeof *all);
	size_t count = dataset->tables.len;
	const char *module_name;
	int rc;

	if (!all || !(all->uses = sift_arena_alloc(&all->arena, count, sizeof *all->uses)) ||
	    !(all->wanted = sift_arena_alloc(&all->arena, count, sizeof *all->wanted)) ||
	    !(module_name = sift_arena_printf(&all->arena, "recording %s", name)))
		return sift_no_memory(err);
	all->dataset = all->store.dataset = dataset;
	all->err = err;
	rc = sqlite3_create_module(db, module_name, &module, all);
	for (size_t id = 0; !rc && id < count; id++)
		rc = sift_sqlite_execute(
			db, sqlite3_mprintf("CREATE VIRTUAL TABLE \"%w\".\"%w\" USING \"%w\"(%d)", name,
		                            dataset->tables.at[id].table->name, module_name, (int)id));
	if (!rc)
		rc = sift_schema_add_views(db, name, dataset->many);
	return rc ? sift_sqlite_fail(db, rc, "create the tables of", name, err) : 0;
}

void sift_virtual_next_statement(struct sift_virtual *tables)
{
	memset(tables->uses, 0, tables->dataset->tables.len * sizeof *tables->uses);
}

void sift_virtual_free(struct sift_virtual *tables)
{
	if (!tables)
		return;
	sift_vec_each(lookup, &tables->lookups)
		sift_lookup_free(*lookup);
	sift_vec_free(&tables->lookups);
	sift_keyed_free(&tables->plans);
	sift_table_store_free(&tables->store);
	sift_arena_free(&tables->arena);
	sift_free(tables);
}
