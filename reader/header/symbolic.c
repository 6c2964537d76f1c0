#include "reader/header/symbolic.h"

/* What the kernel's macros leave is a number or a sum of numbers, in any parentheses: "(0x040UL) + 14", "-1".
 */
static bool evaluate(struct sift_text text, uint64_t *sum)
{
	uint64_t term;

	*sum = 0;
	do {
		bool is_negative;

		sift_text_take_any_of(&text, " (");
		is_negative = sift_text_skip(&text, "-");
		if (!sift_text_number(&text, 10, &term))
			return false;
		*sum += is_negative ? -term : term;
		sift_text_take_any_of(&text, "uUlL) ");
	} while (sift_text_skip(&text, "+"));
	return !text.len;
}

/* Steps to the first entry of the next table of @field. */
static bool seek_table(struct sift_text *text, const char *field)
{
	/* Its name may go on, with _u64. */
	while (sift_text_seek(text, "__print_symbolic")) {
		struct sift_text argument = sift_text_split(text, ',');

		if (sift_text_seek(&argument, "REC->") && sift_text_skip(&argument, field) &&
		    (!argument.len || !sift_is_name_char(*argument.at)))
			return true;
	}
	return false;
}

struct sift_text sift_symbolic_name(const struct sift_tracepoint *tracepoint, const char *field,
                                    unsigned skipped, uint32_t value)
{
	struct sift_text rest = tracepoint->print_format;

	do {
		if (!seek_table(&rest, field))
			return sift_text_of("");
	} while (skipped--);
	/* An entry is { VALUE, "NAME" }. */
	while (sift_text_take_any_of(&rest, " ,"), sift_text_skip(&rest, "{")) {
		struct sift_text entry = sift_text_split(&rest, '}');
		uint64_t number;

		if (evaluate(sift_text_split(&entry, ','), &number) && (uint32_t)number == value &&
		    sift_text_seek(&entry, "\""))
			return sift_text_split(&entry, '"');
	}
	return sift_text_of("");
}
