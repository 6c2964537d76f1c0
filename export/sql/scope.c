#include "export/sql/scope.h"

/* False when out of memory. */
static bool intern(struct sift_sql_scopes *scopes, const char **name)
{
	return !*name || (*name = sift_intern_text(&scopes->owner_names, sift_text_of(*name)));
}

struct sift_sql_scope *sift_sql_scope_of(sqlite3_context *context, int count, sqlite3_value **arguments,
                                         bool may_be_recording)
{
	struct sift_sql_scopes *scopes = sqlite3_user_data(context);
	const char *last = count > 1 ? (const char *)sqlite3_value_text(arguments[count - 1]) : "main";
	struct sift_sql_owner owner = { last,
		                        count > 2 ? (const char *)sqlite3_value_text(arguments[1]) : NULL };
	struct sift_sql_scope *scope = NULL;

	if (!last || (count > 2 && !owner.recording) || sqlite3_value_type(arguments[0]) == SQLITE_NULL)
		return NULL;
	if (count == 2 && may_be_recording &&
	    sqlite3_db_readonly(sqlite3_context_db_handle(context), last) < 0)
		owner = (struct sift_sql_owner){ "main", last };
	if (!intern(scopes, &owner.database) || !intern(scopes, &owner.recording) ||
	    !(scope = sift_keyed_get(&scopes->all, &owner, sizeof owner, sizeof *scope)))
		sqlite3_result_error_nomem(context);
	return scope;
}

void sift_sql_scopes_free(struct sift_sql_scopes *scopes)
{
	sift_keyed_each(scope, struct sift_sql_scope, &scopes->all) {
		sqlite3_finalize(scope->find_frame);
		sift_map_free(&scope->frames);
	}
	sift_intern_free(&scopes->owner_names);
	sift_keyed_free(&scopes->all);
	sift_arena_free(&scopes->frames);
	sift_vec_free(&scopes->names);
	sift_writer_free(&scopes->text);
}
