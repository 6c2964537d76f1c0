/*
 * How to get from a frame to its caller's, at one place in a binary. A rule finds the canonical frame address
 * (CFA), which is the stack pointer before the call, and from that the caller's registers.
 */
#pragma once

#include "decode/unwind/expression.h"

enum sift_rule_kind {
	SIFT_RULE_UNKNOWN,
	SIFT_RULE_OUTERMOST,
	SIFT_RULE_CALL,
	SIFT_RULE_SIGNAL, /* the "caller" was interrupted, so its address is exact and all registers count */
};

/* A register that is in memory at an offset from the CFA, as nearly all are. */
struct sift_saved_register {
	int32_t offset;
	uint32_t number;
};

struct sift_computed_register {
	struct sift_expression expression;
	uint32_t number;
	bool in_memory; /* the expression gives its address, not its value */
};

/* Equal rules are kept once and compared as bytes, so they start as all zeros. */
struct sift_rule {
	uint8_t kind;
	uint8_t cfa_register, return_address;
	uint8_t saved_count, computed_count;
	bool loses_sp; /* the CFA is only a lower bound of the caller's stack pointer */
	bool is_guess; /* it trusts a frame pointer */
	int32_t cfa_offset;
	uint64_t unchanged;                    /* the bits of the registers that the caller has too */
	struct sift_expression cfa_expression; /* if it has any ops, it stands for the register and offset */
	const struct sift_computed_register *computed;
	struct sift_saved_register saved[SIFT_REGISTERS]; /* a kept rule ends after those in use */
};

/* Makes it the rule of an ordinary call, whose CFA is at @offset from a register. */
static inline void sift_rule_begin(struct sift_rule *rule, const struct sift_arch *arch,
                                   unsigned cfa_register, int32_t offset)
{
	rule->kind = SIFT_RULE_CALL;
	rule->cfa_register = cfa_register;
	rule->cfa_offset = offset;
	rule->return_address = arch->return_address;
}

static inline void sift_rule_save(struct sift_rule *rule, unsigned number, int32_t offset)
{
	rule->saved[rule->saved_count++] = (struct sift_saved_register){ offset, number };
}

/* Turns @state into the caller's, but for its program counter, which is returned. False if it cannot. */
bool sift_rule_apply(const struct sift_rule *rule, const struct sift_arch *arch,
                     struct sift_thread_state *state, uint64_t *caller_pc);
