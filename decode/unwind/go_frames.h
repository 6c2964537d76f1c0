/* The frame of a Go function, from the table that Go's runtime unwinds by. */
#pragma once

#include "decode/symbols/pclntab.h"
#include "decode/unwind/rule.h"

/*
 * Fills in @rule, which is all zeros, for the ELF @address. False if @table, which may be NULL, does not
 * cover that. If it does and the rule stays unknown, the function switches stacks, and no other source knows
 * better.
 */
bool sift_rule_by_go_table(const struct sift_pclntab *table, uint64_t address, const struct sift_arch *arch,
                           struct sift_rule *rule);
