/* Intel PT recordings for tests, and the functions of the programs in them. */
#pragma once

#include "tests/gen/pt/pt.h"

/* Writes perf.data with options such as "mtc threads=3", or skips the test. The truth lasts for the test. */
struct pt_truth record_trace(const char *options);

struct true_function {
	const char *name;
	uint64_t start, end;
};

/* Those of a program from tests/traced. The list ends with one that has no name. */
const struct true_function *functions_of(const char *program);
