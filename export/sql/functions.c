#include "export/sql/functions.h"

#include "decode/tasks/data_source.h"

#define PURE (SQLITE_UTF8 | SQLITE_DETERMINISTIC)
/* A view in someone else's database may call it too. */
#define SAFE (PURE | SQLITE_INNOCUOUS)

static const struct function {
	const char *name;
	int least_arguments, most_arguments, flags;
	sift_sql_function *call, *add_row;
	sift_sql_finisher *finish;
} functions[] = {
	{ "percentile", 2, 2, SAFE, .add_row = sift_sql_keep_value, sift_sql_finish_percentile },
	{ "median", 1, 1, SAFE, .add_row = sift_sql_keep_value, sift_sql_finish_median },
	{ "stddev", 1, 1, SAFE, .add_row = sift_sql_add_to_stddev, sift_sql_finish_stddev },
	{ "overlap", 4, 4, SAFE, .call = sift_sql_overlap },
	{ "regexp", 2, 2, SAFE, .call = sift_sql_regexp },
	{ "stack", 1, 3, SAFE, .call = sift_sql_stack },
	{ "utc", 1, 3, PURE, .call = sift_sql_utc },
};

static const char *const access_parts[SIFT_ACCESS_PARTS] = { "mem_op",  "mem_level",  "mem_snoop",
	                                                     "mem_tlb", "mem_locked", "mem_blocked" };

/* A sample that has no data_src has 0. */
static void describe_access(sqlite3_context *context, int count SIFT_UNUSED, sqlite3_value **arguments)
{
	const char *const *name = sqlite3_user_data(context);
	uint64_t source = sqlite3_value_int64(arguments[0]);
	struct sift_access_words words = sift_data_source_words(source, name - access_parts);
	struct sift_text text = sift_text_trim(sift_text_of(words.text));

	if (source && sift_access_words_are_known(&words))
		sqlite3_result_text(context, text.at, text.len, SQLITE_TRANSIENT);
}

int sift_sql_add_functions(sqlite3 *db, struct sift_sql_scopes *scopes)
{
	int rc = SQLITE_OK;

	for (const struct function *f = functions; f < functions + SIFT_COUNT(functions); f++)
		for (int count = f->least_arguments; !rc && count <= f->most_arguments; count++)
			rc = sqlite3_create_function(db, f->name, count, f->flags, scopes, f->call,
			                             f->add_row, f->finish);
	for (size_t i = 0; !rc && i < SIFT_COUNT(access_parts); i++)
		rc = sqlite3_create_function(db, access_parts[i], 1, SAFE, (void *)&access_parts[i],
		                             describe_access, NULL, NULL);
	return rc;
}
