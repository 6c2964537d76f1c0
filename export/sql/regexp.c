/* The operator REGEXP. */
#include <ctype.h>
#include <locale.h>
#include <regex.h>
#include <stdio.h>

#include "export/sql/functions.h"

struct pattern {
	regex_t compiled;
	locale_t utf8; /* so that a dot is a character, whatever the user's locale */
};

/* The `]` that ends the set which opens at @at, or the end of the text. */
static const char *end_of_set(const char *at)
{
	at += at[1] == '^' ? 2 : 1;
	for (at += *at == ']'; *at && *at != ']'; at++)
		if (at[0] == '[' && at[1] == ':' && strstr(at, ":]"))
			at = strstr(at, ":]") + 1;
	return at;
}

/* Other dialects have \d, or [\w]. regcomp() would take those for the letter, and say nothing. NULL if none.
 */
static const char *foreign_escape(const char *text)
{
	const char *set_end = text;

	for (const char *at = text; *at; at++) {
		bool in_set = at < set_end;

		if (*at == '[' && !in_set)
			set_end = end_of_set(at);
		if (*at != '\\' || !at[1])
			continue;
		if (isalpha((unsigned char)at[1]) && (in_set || !strchr("wWsSbB", at[1])))
			return at;
		at++;
	}
	return NULL;
}

static void free_pattern(void *pointer)
{
	struct pattern *pattern = pointer;

	regfree(&pattern->compiled);
	if (pattern->utf8)
		freelocale(pattern->utf8);
	sift_free(pattern);
}

/* NULL if it has set an error. */
static struct pattern *compile(sqlite3_context *context, const char *text)
{
	const char *escape = foreign_escape(text);
	char reason[128], message[256];
	struct pattern *pattern;
	locale_t before;
	int rc;

	if (escape) {
		snprintf(message, sizeof message,
		         "REGEXP takes POSIX extended expressions, which have no %.2s here; write a set such "
		         "as [0-9]",
		         escape);
		sqlite3_result_error(context, message, -1);
		return NULL;
	}
	if (!(pattern = sift_zalloc(1, sizeof *pattern))) {
		sqlite3_result_error_nomem(context);
		return NULL;
	}
	pattern->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	before = uselocale(pattern->utf8);
	rc = regcomp(&pattern->compiled, text, REG_EXTENDED | REG_NOSUB);
	uselocale(before);
	if (!rc)
		return pattern;
	regerror(rc, &pattern->compiled, reason, sizeof reason);
	snprintf(message, sizeof message, "REGEXP takes POSIX extended expressions, and this is none: %s",
	         reason);
	sqlite3_result_error(context, message, -1);
	free_pattern(pattern);
	return NULL;
}

/* `text REGEXP pattern` is regexp(pattern, text). SQLite keeps a pattern that is the same in each row. */
void sift_sql_regexp(sqlite3_context *context, int count SIFT_UNUSED, sqlite3_value **arguments)
{
	const char *source = (const char *)sqlite3_value_text(arguments[0]);
	const char *text = (const char *)sqlite3_value_text(arguments[1]);
	struct pattern *kept = sqlite3_get_auxdata(context, 0), *pattern = kept;
	locale_t before;
	int rc;

	if (!source || !text || (!pattern && !(pattern = compile(context, source))))
		return;
	before = uselocale(pattern->utf8);
	rc = regexec(&pattern->compiled, text, 0, NULL, 0);
	uselocale(before);
	if (rc && rc != REG_NOMATCH)
		sqlite3_result_error_nomem(context);
	else
		sqlite3_result_int(context, !rc);
	if (!kept)
		sqlite3_set_auxdata(context, 0, pattern, free_pattern);
}
