/*
 * The file systems that other processes see, reached through /proc/PID/root. One that has been noted is held
 * open, and so outlives its processes. All zeros is empty.
 */
#pragma once

#include <sys/types.h>

#include "reader/base/arena.h"
#include "reader/base/map.h"
#include "reader/base/vec.h"

struct sift_container {
	char root[32]; /* a path that leads to it */
	int root_fd, mounts_fd;
	dev_t device;
	ino_t inode, mounts_inode;
};

struct sift_container_process {
	const struct sift_container *container; /* NULL if it sees our own root */
	int32_t own_pid;                        /* by which it knows itself */
};

struct sift_containers {
	SIFT_VEC(struct sift_container *) all;
	struct sift_map processes; /* by pid */
	struct sift_arena arena;
	bool no_memory; /* sticks */
};

/* Notes where @pid lives now. One that has gone, or is not ours to look at, is no error. */
void sift_containers_note(struct sift_containers *containers, int32_t pid);
void sift_containers_free(struct sift_containers *containers);

/* NULL if it was never found. */
static inline const struct sift_container_process *
sift_containers_process(const struct sift_containers *containers, int32_t pid)
{
	return sift_map_get(&containers->processes, (uint32_t)pid);
}
