/* For the fuzzers of JIT symbols. */
#pragma once

#include "decode/symbols/jit.h"
#include "tests/fuzz/fuzz.h"

static inline const struct sift_jit_function *plain_search(const struct sift_jit *jit, uint64_t address,
                                                           uint64_t time)
{
	const struct sift_jit_function *found = NULL;

	sift_vec_each(each, &jit->functions)
		if ((*each)->time <= time && (*each)->start <= address &&
		    address - (*each)->start < (*each)->size)
			found = *each;
	return found && found->name.at ? found : NULL;
}

/* Looks for each function at its two ends, and before its time. */
static inline void find_each_function(struct sift_jit *jit)
{
	sift_vec_each(each, &jit->functions) {
		for (unsigned i = 0; i < 3; i++) {
			uint64_t address = (*each)->start + (i == 1 ? (*each)->size - 1 : 0);
			uint64_t time = i == 2 ? (*each)->time / 2 : (*each)->time;
			struct sift_source source = { 0 };
			struct sift_jit_function *found;

			require(sift_jit_find(jit, address, time, &found), "out of memory");
			require(found == plain_search(jit, address, time) || address == UINT64_MAX,
			        "a wrong function");
			if (!found)
				continue;
			sift_jit_source(jit, found, address, &source);
			text_of("%.*s %s", SIFT_TEXT_ARGS(found->name), source.path ?: "");
		}
	}
}
