#include "export/sql/stacks.h"

#include "export/formats/flame/words.h"
#include "reader/base/map.h"

struct frame {
	int64_t parent_id; /* 0 in the root, which is no frame itself */
	const char *name;
};

struct sift_frame_cache {
	const char *database, *recording; /* the latter is empty unless the database has many */
	sqlite3_stmt *find;
	bool owns_find;
	struct sift_map by_id;
	struct sift_frame_cache *next;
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

/* The recordings of one database share a statement. It is SQLITE_MISUSE to name none of many. */
static int prepare_cache(struct sift_sql_stacks *stacks, sqlite3 *db, struct sift_frame_cache *cache)
{
	const char *name = cache->database;
	int rc;

	for (const struct sift_frame_cache *other = stacks->caches; other && !cache->find;
	     other = other->next)
		if (*other->recording && *cache->recording && !strcmp(other->database, name))
			cache->find = other->find;
	if (cache->find)
		return SQLITE_OK;
	cache->owns_find = true;
	rc = sift_sqlite_prepare(db, sqlite3_mprintf(FIND_AMONG_MANY, name, name, name), &cache->find);
	if (*cache->recording || (rc && rc != SQLITE_ERROR))
		return rc;
	sqlite3_finalize(cache->find);
	return rc ? sift_sqlite_prepare(db, sqlite3_mprintf(FIND_FRAME, name, name, name), &cache->find)
	          : SQLITE_MISUSE;
}

static int get_cache(struct sift_sql_stacks *stacks, sqlite3 *db, const char *database, const char *recording,
                     struct sift_frame_cache **found)
{
	struct sift_frame_cache *cache = stacks->caches;
	int rc;

	while (cache && (strcmp(cache->recording, recording) != 0 || strcmp(cache->database, database) != 0))
		cache = cache->next;
	if ((*found = cache))
		return SQLITE_OK;
	if (!(cache = sift_arena_new(&stacks->arena, *cache)) ||
	    !(cache->database = sift_arena_text(&stacks->arena, sift_text_of(database))) ||
	    !(cache->recording = sift_arena_text(&stacks->arena, sift_text_of(recording))))
		return SQLITE_NOMEM;
	if ((rc = prepare_cache(stacks, db, cache)) == SQLITE_OK) {
		cache->next = stacks->caches;
		*found = stacks->caches = cache;
	}
	return rc;
}

static struct frame *keep_frame(struct sift_sql_stacks *stacks, sqlite3_stmt *row)
{
	const char *whole = (const char *)sqlite3_column_text(row, 1);
	struct frame *frame = sift_arena_new(&stacks->arena, *frame);
	char *name = whole && frame ? sift_arena_text(&stacks->arena, sift_without_parameters(whole)) : NULL;

	if (!name)
		return NULL;
	*frame = (struct frame){ sqlite3_column_int64(row, 0), name };
	while ((name = strchr(name, ';')))
		*name = ':';
	return frame;
}

/* Leaves *@frame NULL if there is no such row. */
static int get_frame(struct sift_sql_stacks *stacks, struct sift_frame_cache *cache, int64_t id,
                     struct frame **frame)
{
	if ((*frame = sift_map_get(&cache->by_id, id)))
		return SQLITE_OK;
	sqlite3_bind_int64(cache->find, 1, id);
	if (*cache->recording)
		sqlite3_bind_text(cache->find, 2, cache->recording, -1, SQLITE_STATIC);
	if (sqlite3_step(cache->find) != SQLITE_ROW)
		return sqlite3_reset(cache->find);
	*frame = keep_frame(stacks, cache->find);
	sqlite3_reset(cache->find);
	return *frame && sift_map_put(&cache->by_id, id, *frame) ? SQLITE_OK : SQLITE_NOMEM;
}

static int fold(struct sift_sql_stacks *stacks, struct sift_frame_cache *cache, int64_t id)
{
	stacks->names.len = stacks->text.len = 0;
	for (struct frame *frame; id; id = frame->parent_id) {
		int rc = get_frame(stacks, cache, id, &frame);

		if (rc)
			return rc;
		if (!frame && *cache->recording && !stacks->names.len)
			return SQLITE_NOTFOUND;
		if (!frame || !frame->parent_id)
			break;
		/* Only a circle can be so long. */
		if (stacks->names.len > cache->by_id.len)
			return SQLITE_CORRUPT;
		if (!sift_vec_push(&stacks->names, frame->name))
			return SQLITE_NOMEM;
	}
	for (size_t i = stacks->names.len; i--;) {
		sift_put_string(&stacks->text, stacks->names.at[i]);
		sift_put_repeat(&stacks->text, ';', !!i);
	}
	return stacks->text.error ? SQLITE_NOMEM : SQLITE_OK;
}

/* stack(ID [, RECORDING_ID] [, DATABASE]) */
static void stack(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	struct sift_sql_stacks *stacks = sqlite3_user_data(context);
	const char *database = count > 1 ? (const char *)sqlite3_value_text(arguments[count - 1]) : "main";
	const char *recording = count > 2 ? (const char *)sqlite3_value_text(arguments[1]) : "";
	sqlite3 *db = sqlite3_context_db_handle(context);
	struct sift_frame_cache *cache;
	int rc;

	if (!database || !recording || sqlite3_value_type(arguments[0]) == SQLITE_NULL)
		return;
	if (count == 2 && stacks->has_many && sqlite3_db_readonly(db, database) < 0) {
		recording = database;
		database = "main";
	}
	if (sqlite3_value_numeric_type(arguments[0]) != SQLITE_INTEGER) {
		sqlite3_result_error(context, "stack() needs a call_path_id", -1);
		return;
	}
	if (!(rc = get_cache(stacks, db, database, recording, &cache)))
		rc = fold(stacks, cache, sqlite3_value_int64(arguments[0]));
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
	else if (stacks->text.len)
		sqlite3_result_text64(context, stacks->text.at, stacks->text.len, SQLITE_TRANSIENT,
		                      SQLITE_UTF8);
}

int sift_sql_add_stack_function(sqlite3 *db, struct sift_sql_stacks *stacks)
{
	int rc = SQLITE_OK;

	for (int count = 1; !rc && count <= 3; count++)
		rc = sqlite3_create_function(db, "stack", count,
		                             SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, stacks,
		                             stack, NULL, NULL);
	return rc;
}

void sift_sql_stacks_free(struct sift_sql_stacks *stacks)
{
	for (struct sift_frame_cache *cache = stacks->caches; cache; cache = cache->next) {
		if (cache->owns_find)
			sqlite3_finalize(cache->find);
		sift_map_free(&cache->by_id);
	}
	sift_vec_free(&stacks->names);
	sift_writer_free(&stacks->text);
	sift_arena_free(&stacks->arena);
}
