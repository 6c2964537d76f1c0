/* What lines and tables both need to know about an address. */
#pragma once

#include "decode/stack.h"

/* From the start of the function that holds it. The location must have a symbol. */
static inline uint64_t sift_symbol_offset(const struct sift_location *location)
{
	return location->offset - location->symbol->start;
}

/* NULL if the type is not known. */
const char *sift_branch_type_name(struct sift_branch branch);
