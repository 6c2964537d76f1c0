/* C++ and Rust names as perf 6.12 writes them: the former with parameters, the latter without hashes. */
#pragma once

#include "reader/base/vec.h"

/* All zeros is ready for use. */
struct sift_demangler {
	SIFT_VEC(char) text;
	bool off;
	bool failed; /* it ran out of memory; this sticks */
};

/* The readable form of @name, which lasts until the next call; or @name itself. */
const char *sift_demangle(struct sift_demangler *demangler, const char *name);
void sift_demangler_free(struct sift_demangler *demangler);
