/* What to call JIT code when runs are compared, since their pids and addresses differ. */
#pragma once

#include "reader/base/intern.h"

/* In place of the binary, whose name has the pid. */
#define SIFT_ANY_JIT "[JIT]"

/* The function's @name without the address that it may hold. Kept in @texts; NULL when out of memory. */
const char *sift_jit_lasting_name(const char *name, struct sift_intern *texts);
