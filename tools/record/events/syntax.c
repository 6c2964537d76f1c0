/* Cuts the text of an event into its parts, without asking what they mean. */
#include "reader/header/generic.h"
#include "tools/record/events/parse.h"

struct sift_text sift_take_until(struct sift_text *text, const char *stops)
{
	size_t len = 0;

	while (len < text->len && !strchr(stops, text->at[len]))
		len++;
	return sift_text_take(text, len);
}

/* As sift_take_until(), but a @stop between single quotes does not count. */
static struct sift_text take_until_unquoted(struct sift_text *text, char stop)
{
	bool quoted = false;
	size_t len = 0;

	for (; len < text->len && (quoted || text->at[len] != stop); len++)
		quoted ^= text->at[len] == '\'';
	return sift_text_take(text, len);
}

bool sift_take_term(struct sift_text *terms, struct sift_term *term)
{
	struct sift_text text;

	if (!sift_text_trim(*terms).len)
		return false;
	text = take_until_unquoted(terms, ',');
	sift_text_skip(terms, ",");
	*term = (struct sift_term){ .name = sift_text_trim(sift_take_until(&text, "=")) };
	if (!sift_text_skip(&text, "="))
		return true;
	text = sift_text_trim(text);
	if (text.len >= 2 && text.at[0] == '\'' && text.at[text.len - 1] == '\'')
		text = (struct sift_text){ text.at + 1, text.len - 2 };
	term->value = text;
	return true;
}

bool sift_raw_code(struct sift_text name, uint64_t *config)
{
	return sift_text_skip(&name, "r") && sift_text_is_number(name, 16, config);
}

/* What follows a colon at the front of @text; `at` is NULL if there is no colon. */
static struct sift_text after_colon(struct sift_text text)
{
	return sift_text_skip(&text, ":") ? sift_take_until(&text, ":/,{} ") : (struct sift_text){ 0 };
}

static void take_breakpoint(struct sift_text *text, struct sift_phrase *phrase)
{
	struct sift_text access;

	phrase->is_breakpoint = true;
	phrase->name = sift_take_until(text, ":/,{} ");
	if (text->len > 1 && text->at[0] == '/' && sift_is_digit(text->at[1])) {
		sift_text_take(text, 1);
		phrase->size = sift_take_until(text, ":/,{} ");
	}
	access = after_colon(*text);
	if (access.len && !sift_are_modifiers(access)) {
		phrase->access = access;
		sift_text_take(text, 1 + access.len);
	}
}

/* A word after a colon is a tracepoint, unless it could be modifiers or follows the name of an event. */
static void take_name(struct sift_text *text, struct sift_phrase *phrase)
{
	struct sift_generic_event generic;
	struct sift_text second;

	phrase->name = sift_take_until(text, ":/,{} ");
	second = after_colon(*text);
	if (second.len && !sift_are_modifiers(second) && !sift_generic_find(phrase->name, &generic)) {
		phrase->tracepoint = second;
		sift_text_take(text, 1 + second.len);
	}
}

int sift_take_phrase(struct sift_parser *p, struct sift_text *text, struct sift_phrase *phrase)
{
	*text = sift_text_trim(*text);
	*phrase = (struct sift_phrase){ .whole = *text };
	if (text->len > 4 && sift_is_digit(text->at[4]) && sift_text_skip(text, "mem:"))
		take_breakpoint(text, phrase);
	else
		take_name(text, phrase);
	if (!phrase->name.len)
		return sift_reject(p, phrase->name,
		                   "the name of an event is missing; `perfsift list` shows them");
	phrase->terms = sift_text_take(text, 0);
	phrase->has_slashes = sift_text_skip(text, "/");
	if (phrase->has_slashes) {
		phrase->terms = take_until_unquoted(text, '/');
		if (!sift_text_skip(text, "/"))
			return sift_reject(p, *text, "the terms of %.*s must end with a /",
			                   SIFT_TEXT_ARGS(phrase->name));
	}
	sift_text_skip(text, ":");
	phrase->modifiers = sift_take_until(text, ",{} ");
	phrase->whole.len = text->at - phrase->whole.at;
	return 0;
}
