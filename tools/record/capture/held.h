/*
 * The binaries that the recorded processes map, held open so that they can be packed even if they are deleted
 * or replaced and their processes end. All zeros is empty.
 */
#pragma once

#include "reader/base/arena.h"
#include "reader/base/map.h"
#include "reader/base/vec.h"
#include "tools/record/capture/build_ids.h"

struct sift_held_file {
	char link[32]; /* a path that leads to it */
	uint64_t device, inode;
	/* The next whose path has the same hash; callers check what they get. */
	struct sift_held_file *same_path;
};

struct sift_held {
	struct sift_map by_path;
	SIFT_VEC(int) fds;
	struct sift_arena arena;
	bool no_memory; /* sticks */
};

/* A file that is out of reach is no error. */
void sift_held_add(struct sift_held *held, const struct sift_mapping *mapping);
/* The first of a chain; or NULL. */
const struct sift_held_file *sift_held_by_path(const struct sift_held *held, const char *path);
void sift_held_free(struct sift_held *held);
