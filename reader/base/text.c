#include "reader/base/text.h"

#include <fnmatch.h>

struct sift_text sift_text_take_any_of(struct sift_text *text, const char *set)
{
	size_t len = 0;

	while (len < text->len && text->at[len] && strchr(set, text->at[len]))
		len++;
	return sift_text_take(text, len);
}

bool sift_text_skip(struct sift_text *text, const char *prefix)
{
	size_t len = strlen(prefix);

	if (len > text->len || memcmp(text->at, prefix, len) != 0)
		return false;
	sift_text_take(text, len);
	return true;
}

bool sift_text_seek(struct sift_text *text, const char *needle)
{
	size_t len = strlen(needle);
	const char *found = text->len ? memmem(text->at, text->len, needle, len) : NULL;

	if (found)
		sift_text_take(text, found - text->at + len);
	return found;
}

bool sift_text_contains(struct sift_text text, const char *needle)
{
	return sift_text_seek(&text, needle);
}

struct sift_text sift_text_split(struct sift_text *text, char separator)
{
	struct sift_text head = *text;
	const char *found;

	/* An empty text may be at NULL, with which C allows neither a search nor a sum. */
	if (!text->len)
		return head;
	found = memchr(text->at, separator, text->len);
	head.len = found ? (size_t)(found - text->at) : text->len;
	sift_text_take(text, found ? head.len + 1 : head.len);
	return head;
}

static bool is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

struct sift_text sift_text_trim(struct sift_text text)
{
	while (text.len && is_space(*text.at))
		sift_text_take(&text, 1);
	while (text.len && is_space(text.at[text.len - 1]))
		text.len--;
	return text;
}

static unsigned digit_value(char c)
{
	char lower = c | 0x20;

	if (sift_is_digit(c))
		return c - '0';
	return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : 16;
}

bool sift_text_number(struct sift_text *text, unsigned base, uint64_t *value)
{
	size_t used = 0;

	if (sift_text_skip(text, "0x") || sift_text_skip(text, "0X"))
		base = 16;
	for (*value = 0; used < text->len && digit_value(text->at[used]) < base; used++)
		if (__builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit_value(text->at[used]), value))
			return false;
	if (used)
		sift_text_take(text, used);
	return used;
}

bool sift_text_is_number(struct sift_text text, unsigned base, uint64_t *value)
{
	return sift_text_number(&text, base, value) && !text.len;
}

bool sift_text_is_pattern(struct sift_text text)
{
	return memchr(text.at, '*', text.len) || memchr(text.at, '?', text.len) ||
	       memchr(text.at, '[', text.len);
}

bool sift_text_matches(struct sift_text pattern, const char *string)
{
	char glob[256];

	if (sift_text_is(pattern, string))
		return true;
	if (pattern.len >= sizeof glob || !sift_text_is_pattern(pattern))
		return false;
	*(char *)mempcpy(glob, pattern.at, pattern.len) = '\0';
	return !fnmatch(glob, string, 0);
}
