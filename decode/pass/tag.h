/* Where a row comes from, in the results of many recordings. */
#pragma once

#include "reader/base/util.h"

/* Of one recording; or of a host, and then the other members are zero. Equal tags are equal pointers. */
struct sift_tag {
	const char *host; /* NULL if unknown */
	const char *id, *path;
	int64_t clock_offset_ns; /* from its trace times to UTC; 0 unless times of day are wanted */
	uint32_t index;          /* in order of arrival */
};

/* Which recordings are summed together. */
enum sift_apart {
	SIFT_ALL_TOGETHER,
	SIFT_EACH_HOST,
	SIFT_EACH_RECORDING,
};

/* For sorting; NULL comes first. */
static inline int sift_tag_compare(const struct sift_tag *a, const struct sift_tag *b)
{
	return sift_compare(a ? a->index + 1 : 0, b ? b->index + 1 : 0);
}
