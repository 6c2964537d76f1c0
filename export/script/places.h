/* What lines and tables both need to know about an address. */
#pragma once

#include "decode/stack.h"

/* For an address of @hit that may be on either side of the kernel's boundary. NULL when out of memory. */
const struct sift_location *sift_locate_either_side(struct sift_resolver *resolver,
                                                    const struct sift_hit *hit, uint64_t address);

/* From the start of the function that holds it. The location must have a symbol. */
static inline uint64_t sift_symbol_offset(const struct sift_location *location)
{
	return location->offset - location->symbol->start;
}

/* NULL if the type is not known. */
const char *sift_branch_type_name(struct sift_branch branch);
