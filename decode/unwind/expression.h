/* The DWARF expressions of call frame information: for PLT entries, signal frames and realigned stacks. */
#pragma once

#include <elfutils/libdw.h>

#include "decode/unwind/state.h"

struct sift_expression {
	const Dwarf_Op *ops;
	size_t count;
};

/*
 * What @expression leaves on top of its stack. @cfa is NULL while that is itself being worked out. False if
 * it needs something that is not known, is malformed, or branches.
 */
bool sift_expression_evaluate(struct sift_expression expression, const struct sift_thread_state *state,
                              const uint64_t *cfa, uint64_t *result);
