#include "decode/unwind/rule.h"

/* Once a frame pointer has been followed, the record that it points to tells where the next frame is. */
static SIFT_COLD bool find_cfa_by_record(const struct sift_rule *rule, const struct sift_arch *arch,
                                         const struct sift_thread_state *state, uint64_t *cfa)
{
	for (unsigned i = 0; i + 1 < rule->saved_count; i++) {
		const struct sift_saved_register *fp = &rule->saved[i], *next = fp + 1;

		if (fp->number == arch->fp && next->number == arch->return_address &&
		    next->offset - (int64_t)fp->offset == 8 && sift_state_get(state, arch->fp, cfa)) {
			*cfa -= fp->offset;
			return true;
		}
	}
	return false;
}

static bool find_cfa(const struct sift_rule *rule, const struct sift_arch *arch,
                     const struct sift_thread_state *state, uint64_t *cfa)
{
	if (sift_unlikely(rule->cfa_expression.count))
		return sift_expression_evaluate(rule->cfa_expression, state, NULL, cfa);
	if (sift_unlikely(!sift_state_get(state, rule->cfa_register, cfa)))
		return rule->cfa_register == arch->sp && find_cfa_by_record(rule, arch, state, cfa);
	*cfa += rule->cfa_offset;
	return true;
}

/* Returns the bits of the registers that it found. */
static SIFT_COLD uint64_t compute(const struct sift_rule *rule, const struct sift_arch *arch,
                                  struct sift_thread_state *state, uint64_t cfa)
{
	const struct sift_thread_state callee = *state;
	uint64_t found = 0, value;

	for (unsigned i = 0; i < rule->computed_count; i++) {
		const struct sift_computed_register *reg = &rule->computed[i];
		uint64_t bit = SIFT_REGISTER_BIT(reg->number);

		if (!sift_expression_evaluate(reg->expression, &callee, &cfa, &value))
			continue;
		/* A realigned frame finds its slots by the frame pointer, even after it has popped that. */
		if (reg->in_memory && rule->kind == SIFT_RULE_CALL && bit & arch->preserved &&
		    (value < callee.registers[arch->sp] || value >= cfa)) {
			found |= callee.known & bit;
		} else if (!reg->in_memory || sift_state_load(&callee, value, &value)) {
			state->registers[reg->number] = value;
			found |= bit;
		}
	}
	return found;
}

bool sift_rule_apply(const struct sift_rule *rule, const struct sift_arch *arch,
                     struct sift_thread_state *state, uint64_t *caller_pc)
{
	uint64_t sp = state->registers[arch->sp], known = state->known & rule->unchanged, cfa;

	if (!find_cfa(rule, arch, state, &cfa))
		return false;
	if (sift_unlikely(rule->computed_count))
		known |= compute(rule, arch, state, cfa);
	for (unsigned i = 0; i < rule->saved_count; i++) {
		struct sift_saved_register reg = rule->saved[i];
		uint64_t address = cfa + reg.offset, bit = SIFT_REGISTER_BIT(reg.number);

		/* Compilers do not say when an epilogue pops a register: its slot is just left behind. */
		if (sift_unlikely(address < sp))
			known |= state->known & arch->preserved & bit;
		else if (sift_state_load(state, address, &state->registers[reg.number]))
			known |= bit;
	}
	if (!(known & SIFT_REGISTER_BIT(arch->sp))) {
		state->registers[arch->sp] = cfa;
		known |= (uint64_t)!rule->loses_sp << arch->sp;
	}
	/* A call overwrites the link register, so the caller's own is gone. */
	state->known = rule->kind == SIFT_RULE_SIGNAL ? known : known & ~arch->link;
	*caller_pc = state->registers[rule->return_address];
	return known & SIFT_REGISTER_BIT(rule->return_address);
}
