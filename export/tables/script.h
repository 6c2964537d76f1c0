/* The rows of `script`: a hit, with the columns of the chosen fields. */
#pragma once

#include "decode/pass/table.h"
#include "decode/unwind/stack.h"
#include "export/script/fields.h"

/* With every column that it can have. */
extern const struct sift_table sift_script_table;

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_script_rows {
	const struct sift_header *header;
	const struct sift_fields *fields;
	const struct sift_tasks *tasks;
	struct sift_stack *stack; /* with the resolver */
	bool has_errors;          /* of a hardware trace, among the hits */

	struct sift_table table;
	struct sift_column columns[SIFT_F_COUNT + 3];
	uint8_t sources[SIFT_F_COUNT + 3]; /* the place of each in sift_script_table */
	struct sift_tree tree;
};

/* Chooses the columns. The table lives as long as @rows. */
const struct sift_table *sift_script_rows_table(struct sift_script_rows *rows);
/* Returns 0 or -1. */
int sift_script_rows_put(struct sift_script_rows *rows, struct sift_sink *sink, const struct sift_hit *hit,
                         struct sift_error *err);
void sift_script_rows_free(struct sift_script_rows *rows);
