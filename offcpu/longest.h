/* Keeps the longest of many waits. Set `most`, leave the rest zero, and free `waits`. */
#pragma once

#include "decode/pass/tag.h"
#include "offcpu/wait.h"

struct sift_ranked_wait {
	struct sift_wait wait;
	const char *comm;           /* at the time */
	uint64_t length;            /* that it is ranked by */
	const struct sift_tag *tag; /* of its recording, among many */
};

struct sift_longest {
	size_t most;
	SIFT_VEC(struct sift_ranked_wait) waits;
	uint64_t threshold; /* nothing shorter can be among them any more */
};

/* False when out of memory. */
bool sift_longest_offer(struct sift_longest *longest, const struct sift_wait *wait, uint64_t length);
/* Leaves at most `most`, longest first, and the earliest among equals. */
void sift_longest_sort(struct sift_longest *longest);
