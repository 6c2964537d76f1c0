/*
 * Tells whether a new thread has inherited our counters, which the kernel does not. A thread that is given
 * counters of its own, a root, gets one dummy event before them and one after, on each CPU. Its heirs inherit
 * these as they do the counters, and each that they have writes a record when they first run.
 */
#pragma once

#include "reader/base/map.h"
#include "tools/record/run/counters.h"

struct sift_root {
	int32_t tid;
	uint32_t index;
	bool is_dismissed;
	SIFT_VEC(int) fds;
};

/* All zeros is closed. */
struct sift_witnesses {
	SIFT_VEC(struct sift_witness_ring) rings;
	SIFT_VEC(struct sift_root *) roots;
	struct sift_map by_id;
	struct sift_map whole; /* by tid, the root whose last witness the task has */
	struct sift_map begun; /* by tid and root, the roots whose first one it has */
	struct sift_arena arena;
	bool has_lost; /* a buffer was full, so a task that was not seen may be an heir after all */
};

/* Those that return a bool give false if the kernel refuses, or when out of memory. */

bool sift_witnesses_open(struct sift_witnesses *witnesses, const sift_cpu_list *cpus);
/* Before the thread's counters are opened. NULL for false. */
struct sift_root *sift_witnesses_begin(struct sift_witnesses *witnesses, int32_t tid);
/* After they are. */
bool sift_witnesses_end(struct sift_witnesses *witnesses, struct sift_root *root);
/* When they are closed, which takes them from the heirs too. */
void sift_witnesses_dismiss(struct sift_root *root);

/* Takes the records so far. */
bool sift_witnesses_read(struct sift_witnesses *witnesses);
bool sift_witnesses_confirm(const struct sift_witnesses *witnesses, int32_t tid);
/* A root that started a task while it had only some of its counters; or NULL. */
struct sift_root *sift_witnesses_find_torn(const struct sift_witnesses *witnesses);
void sift_witnesses_close(struct sift_witnesses *witnesses);
