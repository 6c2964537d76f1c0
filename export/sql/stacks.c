/* stack(), which makes folded text of a row of call_paths. */
#include "export/formats/flame/words.h"
#include "export/sql/functions.h"

#define MOST_FRAMES_KEPT 250000

struct frame {
	int64_t parent_id; /* 0 in the root, which is no frame itself */
	const char *name;
};

/* As in a flame graph, code without a symbol goes by its file. */
#define FRAME                                                                                          \
	"SELECT f.parent_id, CASE WHEN s.name <> 'unknown' THEN s.name WHEN d.short_name GLOB '[[]*' " \
	"THEN d.short_name ELSE '[' || coalesce(d.short_name, 'unknown') || ']' END "
#define FIND_FRAME                                                                               \
	FRAME "FROM \"%w\".call_paths AS f LEFT JOIN \"%w\".symbols AS s ON s.id = f.symbol_id " \
	      "LEFT JOIN \"%w\".dsos AS d ON d.id = s.dso_id WHERE f.id = ?"
#define FIND_AMONG_MANY                                                                                  \
	FRAME "FROM \"%w\".call_paths AS f "                                                             \
	      "LEFT JOIN \"%w\".symbols AS s ON s.id = f.symbol_id AND s.recording_id = f.recording_id " \
	      "LEFT JOIN \"%w\".dsos AS d ON d.id = s.dso_id AND d.recording_id = f.recording_id "       \
	      "WHERE f.id = ? AND f.recording_id = ?"

/* These return SQLite's code. */

/* It is SQLITE_MISUSE to name none of many recordings. */
static int prepare(sqlite3 *db, struct sift_sql_scope *scope)
{
	const char *name = scope->owner.database;
	sqlite3_stmt **find = &scope->find_frame;
	int rc = sift_sqlite_prepare(db, sqlite3_mprintf(FIND_AMONG_MANY, name, name, name), find);

	if (scope->owner.recording)
		return rc ? rc : sqlite3_bind_text(*find, 2, scope->owner.recording, -1, SQLITE_STATIC);
	sqlite3_finalize(*find);
	*find = NULL;
	if (rc == SQLITE_ERROR)
		return sift_sqlite_prepare(db, sqlite3_mprintf(FIND_FRAME, name, name, name), find);
	return rc ? rc : SQLITE_MISUSE;
}

static struct frame *keep_frame(struct sift_sql_scopes *scopes, sqlite3_stmt *row)
{
	const char *whole = (const char *)sqlite3_column_text(row, 1);
	struct frame *frame = sift_arena_new(&scopes->frames, *frame);
	char *name = whole && frame ? sift_arena_text(&scopes->frames, sift_without_parameters(whole)) : NULL;

	if (!name)
		return NULL;
	*frame = (struct frame){ sqlite3_column_int64(row, 0), name };
	while ((name = strchr(name, ';')))
		*name = ':';
	return frame;
}

/* Leaves *@frame NULL if there is no such row. */
static int get_frame(struct sift_sql_scopes *scopes, struct sift_sql_scope *scope, int64_t id,
                     struct frame **frame)
{
	if ((*frame = sift_map_get(&scope->frames, id)))
		return SQLITE_OK;
	sqlite3_bind_int64(scope->find_frame, 1, id);
	if (sqlite3_step(scope->find_frame) != SQLITE_ROW)
		return sqlite3_reset(scope->find_frame);
	*frame = keep_frame(scopes, scope->find_frame);
	scopes->frames_kept++;
	sqlite3_reset(scope->find_frame);
	return *frame && sift_map_put(&scope->frames, id, *frame) ? SQLITE_OK : SQLITE_NOMEM;
}

/* Or memory would grow with the number of recordings. */
static void forget_frames(struct sift_sql_scopes *scopes)
{
	sift_keyed_each(scope, struct sift_sql_scope, &scopes->all)
		sift_map_free(&scope->frames);
	sift_arena_free(&scopes->frames);
	scopes->frames_kept = 0;
}

static int fold(struct sift_sql_scopes *scopes, struct sift_sql_scope *scope, int64_t id)
{
	if (scopes->frames_kept > MOST_FRAMES_KEPT)
		forget_frames(scopes);
	scopes->names.len = scopes->text.len = 0;
	for (struct frame *frame; id; id = frame->parent_id) {
		int rc = get_frame(scopes, scope, id, &frame);

		if (rc)
			return rc;
		if (!frame && scope->owner.recording && !scopes->names.len)
			return SQLITE_NOTFOUND;
		if (!frame || !frame->parent_id)
			break;
		/* Only a circle can be so long. */
		if (scopes->names.len > scope->frames.len)
			return SQLITE_CORRUPT;
		if (!sift_vec_push(&scopes->names, frame->name))
			return SQLITE_NOMEM;
	}
	for (size_t i = scopes->names.len; i--;) {
		sift_put_string(&scopes->text, scopes->names.at[i]);
		if (i)
			sift_put_char(&scopes->text, ';');
	}
	return scopes->text.error ? SQLITE_NOMEM : SQLITE_OK;
}

void sift_sql_stack(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	struct sift_sql_scopes *scopes = sqlite3_user_data(context);
	struct sift_sql_scope *scope = sift_sql_scope_of(context, count, arguments, scopes->has_many);
	sqlite3 *db = sqlite3_context_db_handle(context);
	int rc;

	if (!scope)
		return;
	if (sqlite3_value_numeric_type(arguments[0]) != SQLITE_INTEGER) {
		sqlite3_result_error(context, "stack() needs a call_path_id", -1);
		return;
	}
	if (scope->find_frame || !(rc = prepare(db, scope)))
		rc = fold(scopes, scope, sqlite3_value_int64(arguments[0]));
	if (rc == SQLITE_NOMEM)
		sqlite3_result_error_nomem(context);
	else if (rc == SQLITE_MISUSE)
		sqlite3_result_error(context, "with many recordings, write stack(call_path_id, recording_id)",
		                     -1);
	else if (rc == SQLITE_NOTFOUND)
		sqlite3_result_error(context, "stack() finds no such call_path_id with that recording_id",
		                     -1);
	else if (rc)
		sqlite3_result_error(
			context,
			rc == SQLITE_CORRUPT ? "the rows of call_paths are damaged" : sqlite3_errmsg(db), -1);
	else if (scopes->text.len)
		sqlite3_result_text64(context, scopes->text.at, scopes->text.len, SQLITE_TRANSIENT,
		                      SQLITE_UTF8);
}
