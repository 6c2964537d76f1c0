/* As much of C as it takes to cut a print format into its conversions and their arguments. */
#pragma once

#include "reader/header/tracepoint.h"

/* One conversion of printf's, such as "%08lx". */
struct sift_conversion {
	struct sift_text text;
	char letter;
	char pad;
	unsigned width;
	unsigned bits;  /* of the integer that it takes */
	unsigned stars; /* how many more arguments it takes */
	bool is_plain;  /* it has no precision, and no flag but 0 */
};

/* Takes the conversion at the start of *@text. False if it is none that we know the extent of. */
bool sift_take_conversion(struct sift_text *text, unsigned long_size, struct sift_conversion *conversion);

/* Takes the next token: a word or number, a literal in quotes, or one other character. Empty at the end. */
struct sift_text sift_take_token(struct sift_text *text);
/* Takes an expression, and the comma after it. */
struct sift_text sift_take_argument(struct sift_text *text);

/* The field, if @argument is just one, perhaps with casts; *@mask is then what those leave of a number. */
const struct sift_field *sift_argument_field(const struct sift_tracepoint *tracepoint,
                                             struct sift_text argument, uint64_t *mask);
/* The field, if the value of @argument depends on one number and nothing else. */
const struct sift_field *sift_argument_only_number(const struct sift_tracepoint *tracepoint,
                                                   struct sift_text argument);
