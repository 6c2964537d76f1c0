#include <sqlite3.h>

#include "tests/support/json.h"
#include "tests/support/test.h"

static const char *finish_text(struct bytes *b)
{
	put_u8(b, 0);
	return keep(b->at);
}

struct rows parse_rows(const char *text)
{
	char *line = keep(strdup(text));
	struct rows rows = { 0 };
	size_t lines = 0;

	for (const char *at = text; *at; at++)
		lines += *at == '\n';
	rows.at = keep(calloc(lines + 1, sizeof *rows.at));
	while (*line) {
		char *end = (char *)json_end(line);

		require(*line == '{' && end && *end == '\n', "not a line of JSON: %.*s",
		        (int)strcspn(line, "\n"), line);
		*end = 0;
		rows.at[rows.count++] = line;
		line = end + 1;
	}
	return rows;
}

struct rows sift_rows(const char *format, ...)
{
	const char *line = FORMATTED(format);
	int redirection = strcspn(line, "<|");

	return parse_rows(sift_ok("%.*s --format json %s", redirection, line, line + redirection).out);
}

static void put_cell(struct bytes *b, sqlite3_stmt *statement, int i)
{
	int type = sqlite3_column_type(statement, i);
	const unsigned char *text = sqlite3_column_text(statement, i);

	if (type != SQLITE_TEXT) {
		require(type != SQLITE_BLOB, "select hex() of a blob");
		put_text(b, "%s", text ? (const char *)text : "null");
		return;
	}
	put_u8(b, '"');
	for (; *text; text++) {
		if (*text < ' ')
			put_text(b, "\\u%04x", *text);
		else
			put_text(b, "%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
	}
	put_u8(b, '"');
}

struct rows query(const char *database, const char *format, ...)
{
	const char *sql = FORMATTED(format), *problem;
	sqlite3_stmt *statement = NULL;
	struct bytes b = { 0 };
	sqlite3 *db;
	int rc;

	rc = sqlite3_open_v2(database, &db, SQLITE_OPEN_READONLY, NULL);
	rc = rc ?: sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
	while (statement && (rc = sqlite3_step(statement)) == SQLITE_ROW) {
		for (int i = 0; i < sqlite3_column_count(statement); i++) {
			put_text(&b, "%c\"%s\":", i ? ',' : '{', sqlite3_column_name(statement, i));
			put_cell(&b, statement, i);
		}
		put_text(&b, "}\n");
	}
	problem = text_of("%s: %s", sql, sqlite3_errmsg(db));
	sqlite3_finalize(statement);
	sqlite3_close(db);
	require(rc == SQLITE_DONE, "%s", problem);
	return parse_rows(finish_text(&b));
}

const char *field(const char *row, const char *path)
{
	const char *value = json_find(row, path);

	require(value, "no field %s in %s", path, row);
	return keep(strndup(value, json_end(value) - value));
}

uint64_t number(const char *row, const char *path)
{
	const char *value = field(row, path);
	char *end;
	uint64_t parsed = strtoull(value, &end, 10);

	require(!*end || !strcmp(value, "null"), "%s is no integer in %s", path, row);
	return parsed;
}

const char *column(struct rows rows, const char *path)
{
	struct bytes b = { 0 };

	for (size_t i = 0; i < rows.count; i++)
		put_text(&b, "%s%s", i ? " " : "", field(rows.at[i], path));
	return finish_text(&b);
}

uint64_t column_sum(struct rows rows, const char *path)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < rows.count; i++)
		sum += number(rows.at[i], path);
	return sum;
}

/* The first term of @pattern that @row does not meet, or NULL. */
static const char *mismatch(const char *row, const char *pattern)
{
	while (*pattern) {
		const char *wanted = strchr(pattern, '='), *end = wanted ? json_end(++wanted) : NULL, *value;
		char path[128] = "";

		require(end && wanted - pattern < (ptrdiff_t)sizeof path, "bad pattern: %s", pattern);
		value = json_find(row, memcpy(path, pattern, wanted - 1 - pattern));
		if (!value || json_end(value) - value != end - wanted ||
		    memcmp(value, wanted, end - wanted) != 0)
			return pattern;
		pattern = end + (*end == ' ');
	}
	return NULL;
}

struct rows rows_where(struct rows rows, const char *format, ...)
{
	struct rows found = { .at = keep(calloc(rows.count + 1, sizeof *rows.at)) };
	const char *pattern = FORMATTED(format);

	for (size_t i = 0; i < rows.count; i++)
		if (!mismatch(rows.at[i], pattern))
			found.at[found.count++] = rows.at[i];
	return found;
}

static const char *some_of(struct rows rows)
{
	struct bytes b = { 0 };

	for (size_t i = 0; i < rows.count && i < 8; i++)
		put_text(&b, "\n#   %s", rows.at[i]);
	return finish_text(&b);
}

const char *assert_row(struct rows rows, const char *format, ...)
{
	const char *pattern = FORMATTED(format);
	struct rows found = rows_where(rows, "%s", pattern);

	if (found.count != 1) {
		/* The first term usually says which row is meant. */
		struct rows near = rows_where(rows, "%.*s",
		                              (int)(json_end(strchr(pattern, '=') + 1) - pattern), pattern);

		test_fail("%zu rows have %s among:%s", found.count, pattern,
		          some_of(near.count ? near : rows));
	}
	return found.at[0];
}

const char *only_row(struct rows rows)
{
	require(rows.count == 1, "expected one row, but got %zu:%s", rows.count, some_of(rows));
	return rows.at[0];
}

void assert_fields(const char *row, const char *format, ...)
{
	const char *unmet = mismatch(row, FORMATTED(format));

	require(!unmet, "expected %s\n# in %s", unmet, row);
}
