/* Picking apart text that is not NUL-terminated. Nothing here depends on the locale. */
#pragma once

#include <string.h>

#include "reader/base/util.h"

/* The arguments for printf's "%.*s". */
#define SIFT_TEXT_ARGS(text) (int)(text).len, (text).at

static inline struct sift_text sift_text_of(const char *string)
{
	return (struct sift_text){ string, strlen(string) };
}

static inline bool sift_text_equal(struct sift_text a, struct sift_text b)
{
	return a.len == b.len && (!a.len || !memcmp(a.at, b.at, a.len));
}

static inline bool sift_text_is(struct sift_text text, const char *string)
{
	return sift_text_equal(text, sift_text_of(string));
}

static inline bool sift_text_is_any_case(struct sift_text text, const char *string)
{
	return strlen(string) == text.len && (!text.len || !strncasecmp(text.at, string, text.len));
}

static inline bool sift_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* Whether it can be part of a name in C. */
static inline bool sift_is_name_char(char c)
{
	return c == '_' || sift_is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static inline bool sift_starts_with(const char *string, const char *prefix)
{
	return !strncmp(string, prefix, strlen(prefix));
}

/* Returns the first @len bytes of *@text, which must have as many, and steps past them. */
static inline struct sift_text sift_text_take(struct sift_text *text, size_t len)
{
	*text = (struct sift_text){ text->at + len, text->len - len };
	return (struct sift_text){ text->at - len, len };
}

/* Likewise for as many as are in @set. */
struct sift_text sift_text_take_any_of(struct sift_text *text, const char *set);
/* If *@text starts with @prefix, steps past it. */
bool sift_text_skip(struct sift_text *text, const char *prefix);
/* If *@text contains @needle, steps past its first occurrence. */
bool sift_text_seek(struct sift_text *text, const char *needle);
bool sift_text_contains(struct sift_text text, const char *needle);
/* Returns what precedes the first @separator, or all of *@text, and steps past both. */
struct sift_text sift_text_split(struct sift_text *text, char separator);
/* Whether @string is @pattern itself, or fits it as a file's name fits the shell's patterns. */
bool sift_text_matches(struct sift_text pattern, const char *string);
bool sift_text_is_pattern(struct sift_text text);
/* Without the white space at either end. */
struct sift_text sift_text_trim(struct sift_text text);
/* Takes digits in @base 10 or 16; a leading "0x" means 16 in any case. False if none, or on overflow. */
bool sift_text_number(struct sift_text *text, unsigned base, uint64_t *value);
/* Whether all of @text is one such number. */
bool sift_text_is_number(struct sift_text text, unsigned base, uint64_t *value);
