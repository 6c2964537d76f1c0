#include "tests/support/json.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const char *after_blanks(const char *at)
{
	while (*at == ' ')
		at++;
	return at;
}

/* Each of these takes and returns NULL for text that has already proved invalid. */
static const char *after_mark(const char *at, char mark)
{
	return at && *(at = after_blanks(at)) == mark ? after_blanks(at + 1) : NULL;
}

static const char *after_digits(const char *at)
{
	const char *start = at;

	while (at && *at >= '0' && *at <= '9')
		at++;
	return at == start ? NULL : at;
}

static const char *after_number(const char *at)
{
	at += *at == '-';
	at = *at == '0' ? at + 1 : after_digits(at);
	if (at && *at == '.')
		at = after_digits(at + 1);
	if (at && (*at == 'e' || *at == 'E'))
		at = after_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
	return at;
}

static const char *after_multibyte(const char *at)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	int len = __builtin_clz(~((uint32_t)(uint8_t)*at << 24));
	uint32_t code;

	if (len < 2 || len > 4)
		return NULL;
	code = *at & 0x7f >> len;
	for (int i = 1; i < len; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return NULL;
		code = code << 6 | (at[i] & 0x3f);
	}
	return code < least[len] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? NULL : at + len;
}

static const char *after_escape(const char *at)
{
	if (at[1] == 'u')
		return strspn(at + 2, "0123456789abcdefABCDEF") >= 4 ? at + 6 : NULL;
	return at[1] && strchr("\"\\/bfnrt", at[1]) ? at + 2 : NULL;
}

static const char *after_string(const char *at)
{
	if (*at++ != '"')
		return NULL;
	while (at && *at != '"') {
		if (*at & 0x80)
			at = after_multibyte(at);
		else if (*at == '\\')
			at = after_escape(at);
		else
			at = *at >= ' ' ? at + 1 : NULL;
	}
	return at ? at + 1 : NULL;
}

static const char *after_items(const char *at, char closer)
{
	at = after_blanks(at + 1);
	if (*at == closer)
		return at + 1;
	while (at) {
		if (closer == '}')
			at = after_mark(after_string(at), ':');
		at = json_end(at);
		if (at && *after_blanks(at) == closer)
			return after_blanks(at) + 1;
		at = after_mark(at, ',');
	}
	return NULL;
}

static const char *after_word(const char *at, const char *word)
{
	return strncmp(at, word, strlen(word)) ? NULL : at + strlen(word);
}

const char *json_end(const char *text)
{
	switch (text ? *text : 0) {
	case 0:
		return NULL;
	case '{':
		return after_items(text, '}');
	case '[':
		return after_items(text, ']');
	case '"':
		return after_string(text);
	case 't':
		return after_word(text, "true");
	case 'f':
		return after_word(text, "false");
	case 'n':
		return after_word(text, "null");
	default:
		return after_number(text);
	}
}

static const char *find_member(const char *at, const char *name, size_t len)
{
	for (at = after_mark(at, '{'); at && *at == '"';) {
		bool found = !strncmp(at + 1, name, len) && at[len + 1] == '"';

		at = after_mark(after_string(at), ':');
		if (found)
			return at;
		at = after_mark(json_end(at), ',');
	}
	return NULL;
}

static const char *find_item(const char *at, unsigned long index)
{
	for (at = after_mark(at, '['); index; index--)
		at = after_mark(json_end(at), ',');
	return json_end(at) ? at : NULL;
}

const char *json_find(const char *value, const char *path)
{
	while (value && *path) {
		size_t len = strcspn(path, ".");

		value = *value == '[' ? find_item(value, strtoul(path, NULL, 10))
		                      : find_member(value, path, len);
		path += len + (path[len] == '.');
	}
	return value;
}
