/* The words that the picture and the page have in common, and how names get safely into markup. */
#pragma once

#include "export/formats/flame/flame.h"

/* "1,200 samples, 300.0 ms" */
void sift_flame_put_amount(struct sift_writer *w, const struct sift_flame *flame, struct sift_amount amount);
/* The line under the title: what was measured, how much of it, and against what. */
void sift_flame_put_summary(struct sift_writer *w, const struct sift_flame *flame);
/* A function's name up to its list of parameters, if it has one. */
struct sift_text sift_without_parameters(const char *name);
/* The same, with "<…>" for each list of template arguments. */
void sift_put_short_name(struct sift_writer *w, const char *name);

/* Text is drafted, and then moved on with what would not print spelt out. All zeros is empty. */
struct sift_draft {
	struct sift_writer text, printable;
};

/* Empties the draft, and gives its printable form, which lasts until the next call. */
struct sift_text sift_draft_take(struct sift_draft *draft);
/* Returns 0, or -1 if it ever ran out of memory. */
int sift_draft_close(struct sift_draft *draft, struct sift_error *err);

/* Printable @text as the content of an XML or HTML element. */
void sift_put_markup(struct sift_writer *w, struct sift_text text);
/* Takes the draft, and writes it as a JSON string that is safe inside a script element. */
void sift_draft_put_json(struct sift_writer *w, struct sift_draft *draft);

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
