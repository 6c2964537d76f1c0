/* What lines and tables both need to know about an address. */
#pragma once

#include "decode/unwind/stack.h"

/* NULL if the type is not known. */
const char *sift_branch_type_name(struct sift_branch branch);
