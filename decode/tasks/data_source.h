/* What the data_src of a sample says about a memory access, in the words that perf users know. */
#pragma once

#include <string.h>

#include "reader/base/util.h"

/* Every part of it says "not available". */
#define SIFT_NO_DATA_SOURCE UINT64_C(0x1e05080021)

enum sift_access_part {
	SIFT_ACCESS_OP,
	SIFT_ACCESS_LEVEL,
	SIFT_ACCESS_SNOOP,
	SIFT_ACCESS_TLB,
	SIFT_ACCESS_LOCKED,
	SIFT_ACCESS_BLOCKED,
	SIFT_ACCESS_PARTS
};

struct sift_access_words {
	char text[176]; /* there is room for all the levels at once */
};

/* Such as "L1 hit" for the level; "N/A" where the processor did not say. */
struct sift_access_words sift_data_source_words(uint64_t source, enum sift_access_part part);

static inline bool sift_access_words_are_known(const struct sift_access_words *words)
{
	return strcmp(words->text, "N/A") != 0;
}
