/* C++, Rust and Java names as perf 6.12 writes them: with parameters, but without hashes or return types. */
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
