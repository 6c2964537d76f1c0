/* The events that the kernel numbers in the same way on every machine: hardware, software and cache. */
#pragma once

#include "reader/base/util.h"

struct sift_generic_event {
	char name[32];
	const char *synonym; /* NULL if it has none */
	const char *doc;     /* NULL for a cache event, whose name says it all */
	uint32_t type;
	uint64_t config;
};

/* Steps through them all. Start with *@place 0. */
bool sift_generic_next(size_t *place, struct sift_generic_event *event);
/* By any of its names, in any letter case. */
bool sift_generic_find(struct sift_text name, struct sift_generic_event *event);
/* By the numbers in an attr. */
bool sift_generic_of(uint64_t type, uint64_t config, struct sift_generic_event *event);
