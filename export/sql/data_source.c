#include "export/sql/data_source.h"

#include "decode/tasks/data_source.h"

static const char *const names[SIFT_ACCESS_PARTS] = { "mem_op",  "mem_level",  "mem_snoop",
	                                              "mem_tlb", "mem_locked", "mem_blocked" };

/* A sample that has no data_src has 0. */
static void decode(sqlite3_context *context, int count SIFT_UNUSED, sqlite3_value **arguments)
{
	const char *const *name = sqlite3_user_data(context);
	uint64_t source = sqlite3_value_int64(arguments[0]);
	struct sift_access_words words = sift_data_source_words(source, name - names);
	struct sift_text text = sift_text_trim(sift_text_of(words.text));

	if (source && sift_access_words_are_known(&words))
		sqlite3_result_text(context, text.at, text.len, SQLITE_TRANSIENT);
}

int sift_sql_add_data_source_functions(sqlite3 *db)
{
	int rc = SQLITE_OK;

	for (size_t i = 0; !rc && i < SIFT_COUNT(names); i++)
		rc = sqlite3_create_function(db, names[i], 1,
		                             SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS,
		                             (void *)&names[i], decode, NULL, NULL);
	return rc;
}
