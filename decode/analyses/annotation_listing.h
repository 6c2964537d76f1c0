/* An annotated function laid out as instructions, and as lines of source, each with its samples. */
#pragma once

#include "decode/analyses/annotation.h"

struct sift_listed_instruction {
	uint64_t address; /* as in the ELF file */
	uint64_t offset;  /* from the function's start */
	const char *text; /* NULL unless it is disassembled */
	/* The function that a direct call or jump leads into, and how far; NULL if none is known. */
	const struct sift_symbol *target;
	uint64_t target_offset;
	const struct sift_source *source; /* the innermost, where functions are inlined */
	struct sift_weight tally;
	const struct sift_block_cost
		*block; /* that it ends; NULL if none was timed. It is the annotation's */
	unsigned jumps; /* that lead here, from within the function */
	bool is_call;
};

struct sift_listed_line {
	const char *path; /* NULL for all the code that has no line */
	uint32_t line;
	struct sift_weight tally;
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_listing {
	struct sift_resolver *resolver;
	bool intel_syntax;

	const struct sift_annotated *function;
	bool disassembled; /* it is x86 code, and at hand; else only sampled instructions are listed */
	struct sift_branch_counters counters; /* of its blocks */
	SIFT_VEC(struct sift_listed_instruction) instructions;
	SIFT_VEC(struct sift_listed_line) lines;                 /* by path and number */
	SIFT_VEC(const struct sift_listed_line *) hottest_lines; /* the same, by weight */
	struct sift_arena arena;
};

/* Replaces the listing with that of @function. Returns 1, 0 if its binary is missing, or -1. */
int sift_listing_make(struct sift_listing *listing, const struct sift_annotated *function,
                      struct sift_error *err);
void sift_listing_free(struct sift_listing *listing);
