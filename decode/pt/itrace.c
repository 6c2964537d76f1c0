#include "decode/pt/itrace.h"

#include "reader/base/text.h"

#define DEFAULT_PERIOD_NS (100 * SIFT_US)
#define DEFAULT_FRAMES 16
#define DEFAULT_BRANCHES 64

/* The helpers give NULL, or what is wrong. */

static void skip_separators(struct sift_text *text)
{
	while (sift_text_skip(text, " ") || sift_text_skip(text, ","))
		continue;
}

static bool number_follows(struct sift_text *text)
{
	skip_separators(text);
	return text->len && sift_is_digit(*text->at);
}

/* Not sift_text_number(), to which the "0x" in "i0x" or "s0x" is a prefix. */
static bool take_number(struct sift_text *text, uint64_t *value)
{
	struct sift_text digits = { text->at, 0 };

	for (; text->len && sift_is_digit(*text->at); text->at++, text->len--)
		digits.len++;
	return sift_text_number(&digits, 10, value);
}

static const char *take_period(struct sift_itrace *itrace, struct sift_text *text)
{
	static const struct {
		const char *name;
		enum sift_period_unit unit;
		uint64_t scale;
	} units[] = {
		{ "i", SIFT_PERIOD_INSTRUCTIONS, 1 }, { "t", SIFT_PERIOD_TICKS, 1 },
		{ "ms", SIFT_PERIOD_NS, SIFT_MS },    { "us", SIFT_PERIOD_NS, SIFT_US },
		{ "ns", SIFT_PERIOD_NS, 1 },
	};

	if (!number_follows(text))
		return NULL;
	if (!take_number(text, &itrace->period))
		return "the period is too long";
	skip_separators(text);
	for (size_t i = 0; i < SIFT_COUNT(units); i++) {
		if (!sift_text_skip(text, units[i].name))
			continue;
		itrace->unit = units[i].unit;
		return __builtin_mul_overflow(itrace->period, units[i].scale, &itrace->period)
		               ? "the period is too long"
		               : NULL;
	}
	return text->len ? "a period ends in i, t, ms, us or ns" : NULL;
}

static const char *take_size(struct sift_text *text, uint32_t *size, uint64_t wanted)
{
	if (number_follows(text) && (!take_number(text, &wanted) || !wanted || wanted > SIFT_MOST_TRACED))
		return "a stack has from 1 to " SIFT_STRING(SIFT_MOST_TRACED) " entries";
	*size = wanted;
	return NULL;
}

static const char *take_error_flags(struct sift_itrace *itrace, struct sift_text *text)
{
	for (skip_separators(text); text->len && (*text->at == '-' || *text->at == '+');
	     skip_separators(text)) {
		if (sift_text_skip(text, "-o"))
			itrace->hides_overflows = true;
		else if (sift_text_skip(text, "-l"))
			itrace->hides_losses = true;
		else if (!sift_text_skip(text, "+o") && !sift_text_skip(text, "+l"))
			return "e takes -o and -l";
	}
	return NULL;
}

static const char *take_letter(struct sift_itrace *itrace, struct sift_text *text)
{
	char letter = *text->at++;

	text->len--;
	switch (letter) {
	case 'i':
	case 'y':
		itrace->instructions |= letter == 'i';
		itrace->cycles |= letter == 'y';
		return take_period(itrace, text);
	case 'b':
	case 'c':
	case 'r':
		itrace->branches = true;
		itrace->calls |= letter == 'c';
		itrace->returns |= letter == 'r';
		return NULL;
	case 'x':
	case 'w':
	case 'p':
	case 'I':
		itrace->transactions |= letter == 'x';
		itrace->ptwrites |= letter == 'w';
		itrace->power |= letter == 'p';
		itrace->interrupts |= letter == 'I';
		return NULL;
	case 'e':
		itrace->errors = true;
		return take_error_flags(itrace, text);
	case 'g':
	case 'G':
		itrace->stacks |= letter == 'g';
		itrace->adds_stacks |= letter == 'G';
		return take_size(text, &itrace->stack_size, DEFAULT_FRAMES);
	case 'l':
	case 'L':
		itrace->branch_stacks |= letter == 'l';
		itrace->adds_branch_stacks |= letter == 'L';
		return take_size(text, &itrace->branch_stack_size, DEFAULT_BRANCHES);
	case 's':
		return take_number(text, &itrace->skip) ? NULL : "s takes a number";
	case 'q':
		itrace->quick++;
		return NULL;
	default:
		return "its letters are i, y, b, c, r, x, w, p, I, e, g, G, l, L, s and q";
	}
}

int sift_itrace_parse(struct sift_itrace *itrace, const char *letters, struct sift_error *err)
{
	struct sift_text text = sift_text_of(letters);

	if (!itrace->instructions && !itrace->cycles)
		itrace->period = DEFAULT_PERIOD_NS;
	for (skip_separators(&text); text.len; skip_separators(&text)) {
		const char *at = text.at, *fault = take_letter(itrace, &text);

		if (fault)
			return sift_fail(err, SIFT_USAGE, "--itrace cannot take '%s': %s", at, fault);
	}
	return 0;
}
