/* The stacks of a recording as the library makes them. */
#pragma once

#include <stdbool.h>

#include "tests/support/rows.h"

struct stack_request {
	const char *path; /* default perf.data */
	const char *symbol_path;
	unsigned max_depth; /* default 127 */
	bool inlines;
	bool addresses; /* of all frames, not only of those that have no symbol */
};

/* A row for each sample, such as "leaf caller 7f001234 ...", where the dots mean that it was cut short. */
struct rows read_stacks(struct stack_request request);
/* Fails each allocation of that in turn. */
void read_stacks_short_of_memory(struct stack_request request);
