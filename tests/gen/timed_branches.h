/* A recording whose branch stacks have cycles and counters. Two tasks call `spin` in fixtures/load. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TIMED_TASKS 2 /* "quick" with tid 101 runs first, and then "slow" with tid 102 */
#define TIMED_COUNTERS 2

/* Where the branches are in the binary. The call is in `hog`, which has no samples. */
enum timed_branch {
	TIMED_CALL,
	TIMED_SKIP,
	TIMED_LOOP,
	TIMED_RETURN,
	TIMED_BRANCHES
};

extern const uint64_t timed_branch_addresses[TIMED_BRANCHES];

struct timed_options {
	const char *binary; /* the absolute path of fixtures/load */
	bool has_counters;  /* of branch-instructions and branch-misses, in a group with one other event */
	bool leader_is_uncounted; /* that other event takes the samples */
	bool is_hybrid, big_endian;
};

struct timed_sums {
	uint64_t runs, cycles, least, most;
	uint64_t counts[TIMED_COUNTERS];
	bool was_full[TIMED_COUNTERS];
};

struct timed_truth {
	struct timed_sums of[TIMED_TASKS + 1][TIMED_BRANCHES]; /* by task, and then of both */
};

struct timed_truth record_timed_branches(const char *path, const struct timed_options *options);
