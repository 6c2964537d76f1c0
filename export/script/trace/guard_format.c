/* Recognises the C that print formats are written in. The library's own parser can crash on anything else. */
#include <stdlib.h>

#include "export/script/trace/guard.h"
#include "export/script/trace/syntax.h"

#define MOST_LENGTH (64 * SIFT_KIB)
#define MOST_DEPTH 200
#define MOST_OPERATORS 2000 /* the library recurses for each */
#define MOST_WIDTH_DIGITS 3

struct parser {
	const struct sift_tracepoint *tracepoint;
	struct sift_text token, rest;
	unsigned depth, operators;
};

static void advance(struct parser *p)
{
	p->token = sift_take_token(&p->rest);
}

/* Moves past the token if it was @found. */
static bool accept_if(struct parser *p, bool found)
{
	if (found)
		advance(p);
	return found;
}

static bool accept(struct parser *p, const char *token)
{
	return accept_if(p, sift_text_is(p->token, token));
}

static bool is_name(struct sift_text token)
{
	return token.len && sift_is_name_char(*token.at) && !sift_is_digit(*token.at);
}

static bool accept_name(struct parser *p)
{
	return accept_if(p, is_name(p->token));
}

static bool is_quoted(struct sift_text token, char quote)
{
	return token.len >= 2 && *token.at == quote && token.at[token.len - 1] == quote;
}

static bool accept_strings(struct parser *p)
{
	bool found = is_quoted(p->token, '"');

	while (is_quoted(p->token, '"'))
		advance(p);
	return found;
}

/* Operators of two characters come as two tokens. */
static bool accept_binary_operator(struct parser *p)
{
	static const char *const operators[] = { "&&", "||", "<<", ">>", "<=", ">=", "==", "!=", "+",
		                                 "-",  "*",  "/",  "%",  "&",  "|",  "^",  "<",  ">" };

	for (size_t i = 0; p->token.len && i < SIFT_COUNT(operators); i++) {
		struct sift_text rest = { p->token.at, p->token.len + p->rest.len };

		if (sift_text_skip(&rest, operators[i])) {
			p->rest = rest;
			advance(p);
			return true;
		}
	}
	return false;
}

/* After an opening bracket: the rest of a cast, if an operand follows it. */
static bool accept_cast(struct parser *p)
{
	struct parser ahead = *p;

	if (!accept_name(&ahead))
		return false;
	while (accept_name(&ahead) || accept(&ahead, "*"))
		continue;
	if (!accept(&ahead, ")") || !ahead.token.len ||
	    !(is_name(ahead.token) || sift_is_digit(*ahead.token.at) || strchr("(-~!\"", *ahead.token.at)))
		return false;
	*p = ahead;
	return true;
}

static bool expression(struct parser *p);

static bool list(struct parser *p, const char *end)
{
	while (!accept(p, end))
		if (!expression(p) || (!accept(p, ",") && !sift_text_is(p->token, end)))
			return false;
	return true;
}

/* The library knows the sizes of a few types and of fields. */
static bool size_of(struct parser *p)
{
	if (!accept(p, "("))
		return false;
	if (sift_text_is(p->token, "REC"))
		return expression(p) && accept(p, ")");
	if (!accept_name(p))
		return false;
	while (accept_name(p))
		continue;
	return accept(p, ")");
}

/* After REC. */
static bool accept_field(struct parser *p)
{
	return accept_if(p, sift_text_is(p->token, "-") && sift_text_skip(&p->rest, ">") &&
	                            sift_tracepoint_field(p->tracepoint, sift_take_token(&p->rest)));
}

static bool primary(struct parser *p)
{
	if (accept(p, "REC"))
		return accept_field(p);
	if (accept(p, "sizeof"))
		return size_of(p);
	if (accept_name(p))
		return !accept(p, "(") || list(p, ")");
	if (accept(p, "{"))
		return list(p, "}");
	if (p->token.len && accept_if(p, sift_is_digit(*p->token.at) || is_quoted(p->token, '\'')))
		return true;
	return accept_strings(p);
}

static bool operand(struct parser *p)
{
	bool bracketed = false;

	while (!bracketed) {
		if (++p->operators > MOST_OPERATORS)
			return false;
		if (accept(p, "("))
			bracketed = !accept_cast(p);
		else if (!accept(p, "-") && !accept(p, "+") && !accept(p, "~") && !accept(p, "!"))
			break;
	}
	if (bracketed ? !expression(p) || !accept(p, ")") : !primary(p))
		return false;
	return !accept(p, "[") || (expression(p) && accept(p, "]"));
}

/* The library divides constants as it parses. These are the ones that are plainly not zero. */
static bool is_safe_divisor(struct sift_text text)
{
	uint64_t value = 0;
	unsigned numbers = 0, shifts = 0;

	if (sift_text_contains(text, "REC->") || sift_text_skip(&text, "sizeof"))
		return true;
	for (struct sift_text token; (token = sift_take_token(&text)).len;) {
		uint64_t number = strtoull(token.at, NULL, 0);

		if (sift_is_digit(*token.at))
			value = !numbers++ ? number : shifts == 2 && number < 32 ? value << number : 0;
		else if (*token.at == '<')
			shifts++;
		else if (*token.at != '(' && *token.at != ')')
			return false;
	}
	return (uint32_t)value && value <= INT64_MAX && shifts == 2 * (numbers - 1) && numbers <= 2;
}

static bool expression(struct parser *p)
{
	bool sound = ++p->depth <= MOST_DEPTH && operand(p);

	for (const char *op = p->token.at; sound && accept_binary_operator(p); op = p->token.at) {
		const char *start = p->token.at;

		sound = operand(p) && ((*op != '/' && *op != '%') ||
		                       is_safe_divisor((struct sift_text){ start, p->token.at - start }));
	}
	if (sound && accept(p, "?"))
		sound = expression(p) && accept(p, ":") && expression(p);
	p->depth--;
	return sound;
}

/* A width from the payload is checked only in a format with no other conversion. */
static bool has_sane_widths(struct sift_text text)
{
	size_t conversions = 0;
	bool has_star = false;

	for (; sift_text_seek(&text, "%"); conversions++) {
		size_t digits = 0;

		for (size_t i = 0;
		     i < text.len && text.at[i] && strchr("0123456789#-+ .*hlLzZ\"", text.at[i]); i++) {
			has_star |= text.at[i] == '*';
			digits = sift_is_digit(text.at[i]) ? digits + 1 : text.at[i] == '.' ? 0 : digits;
			if (digits > MOST_WIDTH_DIGITS)
				return false;
		}
	}
	return !has_star || conversions == 1;
}

bool sift_guard_format(const struct sift_tracepoint *tracepoint, struct sift_text print_format)
{
	struct parser p = { .tracepoint = tracepoint, .rest = print_format };

	advance(&p);
	if (print_format.len > MOST_LENGTH || !accept_strings(&p) ||
	    !has_sane_widths((struct sift_text){ print_format.at, p.token.at - print_format.at }))
		return false;
	while (accept(&p, ","))
		if (!expression(&p))
			return false;
	return !p.token.len;
}

bool sift_guard_name(const char *name)
{
	struct sift_text rest = sift_text_of(name);

	return is_name(sift_take_token(&rest)) && !rest.len;
}
