#include "export/sql/why.h"

#include "sched/review.h"

#define USAGE "why() takes a tid, a start and a length in nanoseconds, and perhaps the name of a recording"

/* The last column is the stack, which is too long for `SELECT *`. It is hidden, so it must follow the
 * arguments. */
#define SHOWN (SIFT_CAUSE_CELLS - 1)
#define HIDDEN_COLUMNS                                                                                      \
	", window_tid HIDDEN, window_start_ns HIDDEN, window_dur_ns HIDDEN, window_database HIDDEN, stack " \
	"TEXT HIDDEN"

enum argument {
	TID,
	START,
	LENGTH,
	DATABASE,
	ARGUMENTS
};

struct cursor {
	sqlite3_vtab_cursor base;
	struct sift_batch rows; /* a copy, since another cursor may use the explainer meanwhile */
	size_t row;
	uint64_t windows;
	int64_t numbers[DATABASE];
	const char *database;
};

static int connect_table(sqlite3 *db, void *context, int count SIFT_UNUSED,
                         const char *const *arguments SIFT_UNUSED, sqlite3_vtab **base,
                         char **message SIFT_UNUSED)
{
	struct sift_sql_why *why = context;
	struct sift_table shown = sift_causes_table;

	*base = &why->table;
	shown.width = SHOWN;
	return sift_sqlite_declare(db, &shown, HIDDEN_COLUMNS);
}

static int forget_table(sqlite3_vtab *base SIFT_UNUSED)
{
	return SQLITE_OK;
}

/* The plan's number says whether the stack is wanted. */
static int plan(sqlite3_vtab *base, sqlite3_index_info *info)
{
	unsigned given = 0, usable = 0, needed = (1U << DATABASE) - 1;

	for (int i = 0; i < info->nConstraint; i++) {
		int argument = info->aConstraint[i].iColumn - SHOWN;

		if (argument < 0 || argument == ARGUMENTS ||
		    info->aConstraint[i].op != SQLITE_INDEX_CONSTRAINT_EQ)
			continue;
		given |= 1U << argument;
		if (!info->aConstraint[i].usable || usable >> argument & 1)
			continue;
		usable |= 1U << argument;
		info->aConstraintUsage[i].argvIndex = argument + 1;
		info->aConstraintUsage[i].omit = true;
	}
	if ((given & needed) != needed) {
		sqlite3_free(base->zErrMsg);
		base->zErrMsg = sqlite3_mprintf(USAGE);
		return SQLITE_ERROR;
	}
	info->idxNum = info->colUsed >> (SHOWN + ARGUMENTS) & 1;
	info->estimatedCost = 100;
	info->estimatedRows = 5;
	return usable == given ? SQLITE_OK : SQLITE_CONSTRAINT;
}

static int open_cursor(sqlite3_vtab *base SIFT_UNUSED, sqlite3_vtab_cursor **opened)
{
	struct cursor *cursor = sift_zalloc(1, sizeof *cursor);

	if (!cursor)
		return SQLITE_NOMEM;
	*opened = &cursor->base;
	return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
	struct cursor *cursor = sift_container(base, struct cursor, base);

	sift_batch_free(&cursor->rows);
	sift_free(cursor);
	return SQLITE_OK;
}

/* Text will do, as from a CSV file that was imported without types. A start is negative from 2^63 on. */
static int read_number(sqlite3_value *value, enum argument which, int64_t *number, struct sift_error *err)
{
	static const char *const names[] = { "tid", "start", "length" };
	struct sift_value integer = sift_sqlite_integer(value);

	if (integer.kind == SIFT_NULL || (which == LENGTH && sqlite3_value_double(value) < 0))
		return sift_fail(err, SIFT_USAGE, "%s; '%s' is no %s", USAGE, sqlite3_value_text(value),
		                 names[which]);
	*number = integer.i;
	return 0;
}

static void close_recording(const struct sift_sql_why *why, struct sift_explained_recording *recording)
{
	if (recording->explainer)
		sift_pass_close(&recording->pass, why->err->code ? -1 : 0);
}

static void close_member(struct sift_sql_why *why)
{
	if (!why->member.origin)
		return;
	close_recording(why, &why->member);
	sift_origin_close(why->member.origin);
	why->member.origin = NULL;
}

/* NULL on failure. */
static struct sift_explained_recording *find_member(struct sift_sql_why *why, const char *id)
{
	if (id && why->member.origin && !strcmp(why->member.database, id))
		return &why->member;
	close_member(why);
	sift_vec_each(member, &why->fleet->members) {
		if (!id || member->is_left_out || strcmp(member->tag.id, id) != 0)
			continue;
		why->member_origin = sift_fleet_origin(why->fleet, member);
		if (sift_map_get(&why->opened, (uintptr_t)member))
			why->member_origin.warn = NULL;
		else if (!sift_map_put(&why->opened, (uintptr_t)member, member))
			return sift_no_memory_null(why->err);
		why->member =
			(struct sift_explained_recording){ member->tag.id, .origin = &why->member_origin };
		return &why->member;
	}
	sift_error_set(why->err, SIFT_USAGE,
	               "with many recordings, the fourth argument of why() is a recording_id");
	return NULL;
}

/* NULL on failure. */
static struct sift_explained_recording *read_recording(struct sift_sql_why *why, const char *database)
{
	struct sift_explained_recording *recording = NULL;

	sift_vec_each(each, &why->recordings)
		if (!recording && (!database || !sqlite3_stricmp(each->database, database)))
			recording = each;
	if (why->fleet && (!recording || !database))
		recording = find_member(why, database);
	else if (!recording && database)
		sift_error_set(why->err, SIFT_USAGE, "why() finds no recording that is attached as '%s'",
		               database);
	else if (!recording)
		sift_error_set(why->err, SIFT_WRONG_INPUT,
		               "why() needs a recording, not a database; give one with -i or --attach");
	if (!recording || recording->explainer)
		return recording;
	if ((recording->explainer = sift_explainer_open(&recording->pass, recording->origin, why->err))) {
		sift_warn_of_wakeups(&recording->pass);
		return recording;
	}
	sift_pass_free(&recording->pass);
	return NULL;
}

static int explain(struct cursor *cursor, struct sift_sql_why *why, bool wants_stack, const char *database)
{
	struct sift_explained_recording *recording = read_recording(why, database);
	uint64_t start_ns = cursor->numbers[START], length_ns = cursor->numbers[LENGTH];
	struct sift_stretch window = { NULL, start_ns, start_ns + sift_min(length_ns, UINT64_MAX - start_ns),
		                       0 };
	struct sift_value cells[SIFT_CAUSE_CELLS];

	if (!recording)
		return -1;
	cursor->database = recording->database;
	window.task = sift_history_task(recording->explainer->history, cursor->numbers[TID], window.start_ns);
	if (sift_explain(recording->explainer, window) < 0)
		return -1;
	sift_vec_each(finding, &recording->explainer->findings) {
		if (sift_finding_cells(recording->explainer, finding, cursor->windows, &why->tree, cells) < 0)
			return -1;
		cells[SHOWN] = sift_if(wants_stack, cells[SHOWN]);
		if (!sift_batch_add(&cursor->rows, cells, SIFT_CAUSE_CELLS))
			return sift_no_memory(why->err);
	}
	return 0;
}

/* A window of which a part is null has no rows. */
static int begin_window(sqlite3_vtab_cursor *base, int wants_stack, const char *unused SIFT_UNUSED, int count,
                        sqlite3_value **values)
{
	struct sift_sql_why *why = sift_container(base->pVtab, struct sift_sql_why, table);
	struct cursor *cursor = sift_container(base, struct cursor, base);

	sift_batch_clear(&cursor->rows);
	cursor->row = 0;
	cursor->windows++;
	for (int i = 0; i < count; i++) {
		if (sqlite3_value_type(values[i]) == SQLITE_NULL)
			return SQLITE_OK;
		if (i < DATABASE && read_number(values[i], i, &cursor->numbers[i], why->err) < 0)
			return SQLITE_ERROR;
	}
	return explain(cursor, why, wants_stack,
	               count > DATABASE ? (const char *)sqlite3_value_text(values[DATABASE]) : NULL) < 0
	               ? SQLITE_ERROR
	               : SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *base)
{
	sift_container(base, struct cursor, base)->row++;
	return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
	const struct cursor *cursor = sift_container(base, struct cursor, base);

	return cursor->row * SIFT_CAUSE_CELLS == cursor->rows.cells.len;
}

static int get_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
	const struct cursor *cursor = sift_container(base, struct cursor, base);
	const struct sift_value *row = cursor->rows.cells.at + cursor->row * SIFT_CAUSE_CELLS;
	int argument = column - SHOWN;

	if (argument < 0 || argument == ARGUMENTS)
		sift_sqlite_result(result, row[sift_min(column, SHOWN)]);
	else
		sift_sqlite_result(result, argument == DATABASE ? sift_string(cursor->database)
		                                                : sift_int(cursor->numbers[argument]));
	return SQLITE_OK;
}

static int get_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
	*rowid = sift_container(base, struct cursor, base)->row + 1;
	return SQLITE_OK;
}

int sift_sql_add_why_function(sqlite3 *db, struct sift_sql_why *why)
{
	/* With no xCreate, the module is its own table. */
	static const sqlite3_module module = {
		.xConnect = connect_table,
		.xDisconnect = forget_table,
		.xBestIndex = plan,
		.xOpen = open_cursor,
		.xClose = close_cursor,
		.xFilter = begin_window,
		.xNext = next_row,
		.xEof = is_at_end,
		.xColumn = get_column,
		.xRowid = get_rowid,
	};

	return sqlite3_create_module(db, "why", &module, why);
}

void sift_sql_why_free(struct sift_sql_why *why)
{
	sift_vec_each(each, &why->recordings)
		close_recording(why, each);
	close_member(why);
	sift_map_free(&why->opened);
	sift_tree_free(&why->tree);
	sift_vec_free(&why->recordings);
}
