#include "export/sql/diagnosis.h"

#include <stdio.h>
#include <strings.h>

#include "export/sql/catalog.h"
#include "reader/base/nearest.h"

#define QUOTED_BYTES 30

static bool is_in_name(char c)
{
	return sift_is_name_char(c) || c & 0x80;
}

static const char *skip_past(const char *at, const char *end)
{
	const char *found = strstr(at, end);

	return found ? found + strlen(end) : at + strlen(at);
}

static const char *skip_space(const char *at)
{
	for (;;) {
		at += strspn(at, " \t\r\n\f");
		if (strncmp(at, "--", 2) != 0 && strncmp(at, "/*", 2) != 0)
			return at;
		at = skip_past(at + 2, *at == '-' ? "\n" : "*/");
	}
}

/* Where the statement at @at first has the name @word; or NULL. */
static const char *find_word(const char *at, const char *word)
{
	while (*(at = skip_space(at)) && *at != ';') {
		const char *start = at;

		while (is_in_name(*at))
			at++;
		if (at > start && (size_t)(at - start) == strlen(word) &&
		    !strncasecmp(start, word, at - start))
			return start;
		if (at == start)
			at = *at == '\'' ? skip_past(at + 1, "'") : at + 1;
	}
	return NULL;
}

/* As in `query:1:8, at "tdi FROM tasks": `. */
static void put_place(const struct sift_sql_script *script, const char *at, struct sift_error *err)
{
	size_t line = 1, column = 1, len = sift_min(strcspn(at, "\r\n"), QUOTED_BYTES);

	for (const char *c = script->text; c < at; c++) {
		line += *c == '\n';
		column = *c == '\n' ? 1 : column + ((*c & 0xc0) != 0x80);
	}
	while (len && (at[len] & 0xc0) == 0x80)
		len--;
	sift_error_append(err, "%s:%zu:%zu, at ", script->name, line, column);
	if (len)
		sift_error_append(err, "`%.*s%s`: ", (int)len, at, strchr("\r\n", at[len]) ? "" : "...");
	else
		sift_error_append(err, "the end: ");
}

static const char *last_part(const char *name)
{
	return strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
}

static void suggest_table(const struct sift_sql_catalog *catalog, const char *name, struct sift_error *err)
{
	struct sift_nearest nearest = { .typed = sift_text_of(name) };

	sift_vec_each(relation, &catalog->relations) {
		sift_nearest_offer(&nearest, relation->full_name);
		if (!strncmp(relation->name, "tp_", 3) && !strcasecmp(relation->name + 3, name))
			nearest = (struct sift_nearest){ nearest.typed, relation->full_name, 0 };
	}
	if (!sift_nearest_suggest(&nearest, "", err))
		sift_error_append(err, "; --schema lists the tables");
}

/* The tables that the statement names come first; a tie goes to the first of those. */
static void suggest_column(const struct sift_sql_catalog *catalog, const char *statement, const char *name,
                           struct sift_error *err)
{
	struct sift_nearest nearest = { .typed = sift_text_of(name) };
	const char *owner = NULL;
	bool is_named = false;

	sift_vec_each(relation, &catalog->relations) {
		bool is_in_statement = find_word(statement, relation->name);

		for (const struct sift_sql_column *column = relation->columns; column;
		     column = column->next) {
			if (!strcasecmp(column->name, name) && (!owner || (is_in_statement && !is_named))) {
				owner = relation->full_name;
				is_named = is_in_statement;
			}
			if (is_in_statement)
				sift_nearest_offer(&nearest, column->name);
		}
	}
	if (owner)
		sift_error_append(err, "; %s has one", owner);
	if (!is_named && !sift_nearest_suggest(&nearest, "", err) && !owner)
		sift_error_append(err, "; --schema lists the columns");
}

static void suggest_function(sqlite3 *db, const char *name, struct sift_error *err)
{
	struct sift_nearest nearest = { .typed = sift_text_of(name) };
	sqlite3_stmt *rows;
	char best[64];

	/* Other dialects' names, to which the nearest spelling is no guide. */
	if (!strncasecmp(name, "quantile", strlen("quantile"))) {
		sift_error_append(err, "; use percentile(x, p), where the median's p is 50");
		return;
	}
	if (sqlite3_prepare_v2(db, "SELECT name FROM pragma_function_list ORDER BY name", -1, &rows, NULL))
		return;
	while (sqlite3_step(rows) == SQLITE_ROW && sqlite3_column_text(rows, 0)) {
		sift_nearest_offer(&nearest, (const char *)sqlite3_column_text(rows, 0));
		if (nearest.best && nearest.best != best) {
			snprintf(best, sizeof best, "%s", nearest.best);
			nearest.best = best;
		}
	}
	sqlite3_finalize(rows);
	sift_nearest_suggest(&nearest, "", err);
}

enum unknown {
	TABLE,
	COLUMN,
	FUNCTION,
	NOTHING
};

/* Which kind of name SQLite's @message says that it does not know. That goes to @name. */
static enum unknown find_unknown(const char *message, char *name, size_t size)
{
	static const struct {
		const char *start, *ends;
		enum unknown kind;
	} forms[] = {
		{ "no such table: ", "", TABLE },       { "no such column: \"", "\"", COLUMN },
		{ "no such column: ", "", COLUMN },     { "cannot join using column ", " ", COLUMN },
		{ "no such function: ", "", FUNCTION },
	};

	for (size_t i = 0; i < SIFT_COUNT(forms); i++) {
		struct sift_text rest = sift_text_of(message);

		if (sift_text_skip(&rest, forms[i].start)) {
			sift_text_skip(&rest, "main.");
			snprintf(name, size, "%.*s", (int)strcspn(rest.at, forms[i].ends), rest.at);
			return forms[i].kind;
		}
	}
	return NOTHING;
}

static void suggest(const struct sift_sql_script *script, enum unknown kind, const char *name, const char *at)
{
	struct sift_error *err = script->connection->err, ignored;
	struct sift_sql_catalog catalog = { 0 };

	if (kind == FUNCTION)
		suggest_function(script->connection->db, name, err);
	else if (sift_sql_catalog_read(&catalog, script->connection, &ignored) == 0)
		kind == TABLE ? suggest_table(&catalog, name, err)
			      : suggest_column(&catalog, script->start, last_part(name), err);
	if (kind == COLUMN && *at == '"')
		sift_error_append(err, "; text goes in 'single quotes'");
	sift_sql_catalog_free(&catalog);
}

/* For a statement that is no SQL from its first word on. */
static void suggest_option(const char *start, struct sift_error *err)
{
	const char *extension = strrchr(start, '.');

	if (extension && !strcasecmp(extension, ".sql"))
		sift_error_append(err, "; name a script with -f");
	else if (*start == '.' || find_word(start, "show") == start || find_word(start, "describe") == start)
		sift_error_append(err, "; --schema lists the tables and their columns");
}

static int blame_files(const struct sift_connection *connection, int rc)
{
	struct sift_error names = { 0 };

	sift_vec_each(attachment, &connection->attached)
		if (!attachment->tables && rc != SQLITE_FULL)
			sift_error_append(&names, "%s%s", *names.text ? " or " : "", attachment->input.path);
	if (rc != SQLITE_CORRUPT && rc != SQLITE_NOTADB && rc != SQLITE_BUSY)
		sift_error_append(&names, "%s" SIFT_STORE_NAME, *names.text ? " or " : "");
	return sift_sqlite_fail(connection->db, rc, "use", names.text, connection->err);
}

int sift_sql_diagnose(const struct sift_sql_script *script, int rc)
{
	const struct sift_connection *connection = script->connection;
	const char *message = sqlite3_errmsg(connection->db), *refusal = connection->refusal, *at = NULL;
	int offset = sqlite3_error_offset(connection->db);
	char name[128];
	enum unknown unknown = refusal ? NOTHING : find_unknown(message, name, sizeof name);

	/* A table that could not be read has told why. */
	if (connection->err->code)
		return -1;
	if (!refusal && rc != SQLITE_ERROR && rc != SQLITE_CONSTRAINT && rc != SQLITE_MISMATCH &&
	    rc != SQLITE_TOOBIG)
		return blame_files(connection, rc);
	if (strstr(message, "may not be modified") || strstr(message, "because it is a view"))
		refusal = SIFT_SQL_READ_ONLY;
	/* An offset within a view's own text is of no use. */
	if (offset >= 0 && !refusal && (size_t)offset <= strlen(script->start))
		at = script->start + offset;
	else if (unknown != NOTHING)
		at = find_word(script->start, last_part(name));
	else if (!strcmp(message, "incomplete input"))
		at = script->start + strlen(script->start);
	at = at ? at : skip_space(script->start);
	sift_error_set(connection->err, script->statement && !refusal ? SIFT_WRONG_INPUT : SIFT_USAGE, "%s",
	               "");
	put_place(script, at, connection->err);
	sift_error_append(connection->err, "%s", refusal ? refusal : message);
	if (unknown != NOTHING)
		suggest(script, unknown, name, at);
	else if (at == skip_space(script->start) && strstr(message, "syntax error"))
		suggest_option(at, connection->err);
	return -1;
}
