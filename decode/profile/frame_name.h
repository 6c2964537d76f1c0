/* The names of frames and threads: in profiles, on timelines, and where runs are compared. */
#pragma once

#include "decode/profile/paths.h"

struct sift_frame_name {
	char text[1024]; /* a kernel's names have at most 512 bytes */
};

/*
 * What a graph calls @frame, perhaps in @room. Code without a symbol goes by its @file, as in
 * stackcollapse-perf.pl; by address it would be dust. A guest's function is marked, to keep it from the
 * host's.
 */
const char *sift_frame_name(struct sift_frame_name *room, const struct sift_stack_frame *frame,
                            const char *file);

/* @comm; or if that is NULL, what perf calls @task: its first name, or else ":TID", in @room. */
const char *sift_thread_name(struct sift_frame_name *room, const struct sift_task *task, const char *comm);

/* The pids and addresses of JIT code differ between runs. This stands for its binary, whose name has the pid.
 */
#define SIFT_ANY_JIT "[JIT]"

/* The function's @name without the address that it may hold. Kept in @texts; NULL when out of memory. */
const char *sift_jit_lasting_name(const char *name, struct sift_intern *texts);
