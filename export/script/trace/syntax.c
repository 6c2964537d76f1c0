#include "export/script/trace/syntax.h"

static unsigned bits_of(struct sift_text length, unsigned long_size)
{
	if (!length.len)
		return 32;
	if (sift_text_is(length, "l") || sift_text_is(length, "z"))
		return 8 * long_size;
	if (sift_text_is(length, "ll") || sift_text_is(length, "L"))
		return 64;
	return sift_text_is(length, "h") ? 16 : sift_text_is(length, "hh") ? 8 : 0;
}

/* The kernel's extensions, such as "%pISpc", run to the first character that is no letter or digit. */
static void take_pointer_extension(struct sift_text *text)
{
	while (text->len && sift_is_name_char(*text->at) && *text->at != '_')
		sift_text_take(text, 1);
}

bool sift_take_conversion(struct sift_text *text, unsigned long_size, struct sift_conversion *conversion)
{
	const char *start = sift_text_take(text, 1).at;
	struct sift_text shape = sift_text_take_any_of(text, "0123456789#-.*"), digits = shape;
	uint64_t width = 0;

	*conversion = (struct sift_conversion){ .pad = shape.len && *shape.at == '0' ? '0' : ' ' };
	conversion->bits = bits_of(sift_text_take_any_of(text, "hlLz"), long_size);
	if (!conversion->bits || !text->len || !*text->at || !strchr("diuxXocsp", *text->at))
		return false;
	conversion->letter = *sift_text_take(text, 1).at;
	if (conversion->letter == 'p')
		take_pointer_extension(text);
	conversion->text = (struct sift_text){ start, text->at - start };
	for (size_t i = 0; i < shape.len; i++)
		conversion->stars += shape.at[i] == '*';
	sift_text_number(&digits, 10, &width);
	conversion->is_plain = !digits.len && width <= 64;
	conversion->width = conversion->is_plain ? width : 0;
	return true;
}

struct sift_text sift_take_token(struct sift_text *text)
{
	size_t len = 1;

	sift_text_take_any_of(text, " \t\n");
	if (!text->len)
		return *text;
	if (*text->at == '"' || *text->at == '\'') {
		while (len < text->len && text->at[len] != *text->at)
			len += text->at[len] == '\\' ? 2 : 1;
		len = sift_min(len + 1, text->len);
	} else if (sift_is_name_char(*text->at)) {
		while (len < text->len && sift_is_name_char(text->at[len]))
			len++;
	}
	return sift_text_take(text, len);
}

struct sift_text sift_take_argument(struct sift_text *text)
{
	struct sift_text argument = { text->at, 0 }, token;
	ptrdiff_t depth = 0;

	while ((token = sift_take_token(text)).len && (*token.at != ',' || depth)) {
		depth += *token.at == '(' || *token.at == '{' || *token.at == '[';
		depth -= *token.at == ')' || *token.at == '}' || *token.at == ']';
		argument.len = text->at - argument.at;
	}
	return sift_text_trim(argument);
}

/* libtraceevent's casts only ever clear bits. */
static bool take_cast(struct sift_text *text, uint64_t *mask)
{
	static const struct {
		const char *text;
		uint64_t mask;
	} casts[] = {
		{ "(unsigned long long)", UINT64_MAX },
		{ "(long long)", UINT64_MAX },
		{ "(unsigned long)", UINT64_MAX },
		{ "(long)", UINT64_MAX },
		{ "(u64)", UINT64_MAX },
		{ "(s64)", UINT64_MAX },
		{ "(unsigned int)", UINT32_MAX },
		{ "(int)", UINT32_MAX },
		{ "(u32)", UINT32_MAX },
	};

	for (size_t i = 0; i < SIFT_COUNT(casts); i++) {
		if (sift_text_skip(text, casts[i].text)) {
			*mask &= casts[i].mask;
			return true;
		}
	}
	return false;
}

static bool is_located(const struct sift_field *field)
{
	return field->place == SIFT_FIELD_DATA_LOC || field->place == SIFT_FIELD_REL_LOC;
}

const struct sift_field *sift_argument_field(const struct sift_tracepoint *tracepoint,
                                             struct sift_text argument, uint64_t *mask)
{
	const struct sift_field *field;
	size_t open = 0;
	bool gets_string;

	*mask = UINT64_MAX;
	for (;; argument = sift_text_trim(argument)) {
		if (take_cast(&argument, mask))
			continue;
		if (!sift_text_skip(&argument, "("))
			break;
		open++;
	}
	gets_string = sift_text_skip(&argument, "__get_str(") || sift_text_skip(&argument, "__get_rel_str(");
	if (!gets_string && !sift_text_skip(&argument, "REC->"))
		return NULL;
	field = sift_tracepoint_field(tracepoint, sift_take_token(&argument));
	if (!field || is_located(field) != gets_string)
		return NULL;
	return sift_text_take_any_of(&argument, ")").len == open + gets_string && !argument.len ? field
	                                                                                        : NULL;
}

const struct sift_field *sift_argument_only_number(const struct sift_tracepoint *tracepoint,
                                                   struct sift_text argument)
{
	const struct sift_field *only = NULL, *field;

	for (struct sift_text token; (token = sift_take_token(&argument)).len;) {
		if (sift_text_skip(&token, "__get_"))
			return NULL;
		if (!sift_text_is(token, "REC"))
			continue;
		if (!sift_text_skip(&argument, "->") ||
		    !(field = sift_tracepoint_field(tracepoint, sift_take_token(&argument))) ||
		    field->shape != SIFT_FIELD_NUMBER || (only && field != only))
			return NULL;
		only = field;
	}
	return only;
}
