/* How names get safely into SVG, HTML and the data of a page. */
#pragma once

#include "export/formats/writer.h"
#include "reader/base/value.h"

/* Text is drafted, and then moved on with what would not print spelt out. Set only `out`. */
struct sift_draft {
	struct sift_writer *out;
	struct sift_writer text, printable;
};

/* Empties the draft, and gives its printable form, which lasts until the next call. */
struct sift_text sift_draft_take(struct sift_draft *draft);
/* Returns 0, or -1 if it ever ran out of memory. */
int sift_draft_close(struct sift_draft *draft, struct sift_error *err);

/* Printable @text as the content of an XML or HTML element. */
void sift_put_markup(struct sift_writer *w, struct sift_text text);
/* Writes @value as JSON that is safe inside a script element. The draft must be empty. */
void sift_draft_put_value(struct sift_draft *draft, struct sift_value value);
/* Likewise, as a list of strings. */
void sift_draft_put_lines(struct sift_draft *draft, struct sift_text lines);
/* Adds @more to the draft, and moves that on as such a JSON string, behind the JSON in @before. */
void sift_draft_put_json(struct sift_draft *draft, const char *before, const char *more);
/* Likewise, as an element's content. */
void sift_draft_put_markup(struct sift_draft *draft, const char *more);

/* Writes "name":[...], and a comma, with the statement that follows writing item `i`. */
#define SIFT_PUT_LIST(w, name, count, ...)             \
	do {                                           \
		sift_put_string(w, "\"" name "\":[");  \
		for (size_t i = 0; i < (count); i++) { \
			if (i)                         \
				sift_put_char(w, ','); \
			__VA_ARGS__;                   \
		}                                      \
		sift_put_string(w, "],\n");            \
	} while (0)
