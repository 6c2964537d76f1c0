/* What to make of a hardware trace, in the letters of perf's --itrace. All zeros asks for nothing. */
#pragma once

#include "reader/base/error.h"

/* Entries in a call stack, or in a branch stack. */
#define SIFT_MOST_TRACED 1024

enum sift_period_unit {
	SIFT_PERIOD_NS,
	SIFT_PERIOD_TICKS, /* of the TSC */
	SIFT_PERIOD_INSTRUCTIONS,
};

struct sift_itrace {
	bool instructions, cycles; /* i, y */
	uint64_t period;           /* of both; 0 for every instruction */
	enum sift_period_unit unit;

	bool branches, calls, returns;                  /* b; c and r narrow it */
	bool transactions, ptwrites, power, interrupts; /* x, w, p, I */
	bool errors, hides_overflows, hides_losses;     /* e, with -o and -l */

	bool stacks, adds_stacks;               /* g for the samples that are made, G for the file's own */
	bool branch_stacks, adds_branch_stacks; /* l and L, likewise */
	uint32_t stack_size, branch_stack_size;

	uint64_t skip;  /* s: this many samples at the start */
	unsigned quick; /* the number of q's */

	/* These have no letter. */
	bool by_libipt;
	bool wants_depth; /* of the stack at each branch */
	bool wants_ipc;   /* of branches */
	bool wants_code;  /* the bytes of each sample's instruction */
	bool wants_items; /* the decoder's, in place of samples; with `branches` if those are asked for */
};

/* Whether both the calls and the returns are among the samples. */
static inline bool sift_itrace_pairs_calls(const struct sift_itrace *itrace)
{
	return itrace->branches && itrace->calls == itrace->returns;
}

/* Adds @letters to @itrace. Returns 0, or -1 with a usage error. */
int sift_itrace_parse(struct sift_itrace *itrace, const char *letters, struct sift_error *err);
