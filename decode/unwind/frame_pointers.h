/*
 * Finds out whether call chains break off because programs keep no frame pointers. It looks at a dwindling
 * share of the stacks, each of which stands for those that were passed over.
 */
#pragma once

#include "decode/symbols/hits.h"
#include "reader/base/intern.h"

struct sift_stack;

struct sift_broken_chains {
	const struct sift_dso *dso;
	uint64_t count;
};

/* All zeros is empty. Free it before the resolver. */
struct sift_chain_check {
	uint64_t skip;           /* how many stacks to pass over before the next look */
	uint64_t stacks;         /* of all kinds */
	uint64_t chains, broken; /* of user frames, found by frame pointers */
	bool has_off_cpu;        /* some that are broken were taken by BPF, which cannot copy a stack */
	SIFT_VEC(struct sift_broken_chains) by_dso;

	struct Elf *elf; /* the program that was looked at last */
	struct Dwarf_CFI_s *cfi;
	struct sift_intern rule_parts;
};

/* Looks at @stack, which was just read from @hit, and sets `skip`. False when out of memory. */
bool sift_chain_check_add(struct sift_chain_check *check, const struct sift_stack *stack,
                          const struct sift_hit *hit);
/* If most chains are broken, the binary in which the most are; or else NULL. */
const struct sift_dso *sift_chain_check_culprit(const struct sift_chain_check *check,
                                                const struct sift_header *header);
void sift_chain_check_free(struct sift_chain_check *check);
