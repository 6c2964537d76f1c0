#include "decode/unwind/unwinder.h"

#include "decode/symbols/binary.h"

#define ABI_64_BIT 2
/* A leaf can do without a frame, and so can its caller, by keeping its return address in a register. */
#define MOST_FRAMELESS 2

static const struct sift_location *locate(const struct sift_unwinder *u, uint64_t address)
{
	return sift_resolver_locate(u->rules->resolver, u->hit->task, false, address, u->hit->time);
}

static void load_registers(struct sift_thread_state *state, const struct sift_arch *arch,
                           const struct sift_registers *sampled)
{
	uint64_t mask = sampled->mask;

	for (uint32_t i = 0; i < sampled->values.count; i++, mask &= mask - 1) {
		unsigned number = arch->of_sample[__builtin_ctzll(mask)];

		if (number)
			sift_state_set(state, number - 1, sift_word(sampled->values, i));
	}
}

int sift_unwinder_begin(struct sift_unwinder *u, struct sift_rule_cache *rules, const struct sift_hit *hit,
                        uint64_t ip)
{
	const struct sift_arch *arch = rules->arch;

	*u = (struct sift_unwinder){ .ip = ip, .rules = rules, .hit = hit };
	if (arch) {
		load_registers(&u->state, arch, &hit->event->sample.user_regs);
		sift_state_get(&u->state, arch->pc, &u->ip);
		if (sift_state_get(&u->state, arch->sp, &u->state.stack_address))
			u->state.stack = hit->event->sample.user_stack;
		/* With no stack to read, any value will do. */
		sift_state_set(&u->state, arch->sp, u->state.stack_address);
		u->state.swap = hit->event->swap;
	}
	if (!u->ip)
		return SIFT_UNWOUND_STUCK;
	u->location = locate(u, u->ip);
	return u->location ? SIFT_UNWOUND_FRAME : -1;
}

/*
 * aarch64 signs return addresses in the bits that the kernel's address space leaves spare. No recording says
 * how many those are, so try each size that Linux offers and that the stack fits in.
 */
static const struct sift_location *locate_signed(const struct sift_unwinder *u, uint64_t *address)
{
	static const uint8_t sizes[] = { 36, 39, 42, 47, 48, 52 };
	uint64_t untagged_sp = u->state.stack_address << 8 >> 8, signed_address = *address;
	const struct sift_location *location = NULL;

	for (size_t i = 0; i < SIFT_COUNT(sizes); i++) {
		if ((untagged_sp | u->ip) >> sizes[i] && i + 1 < SIFT_COUNT(sizes))
			continue;
		*address = signed_address & ((UINT64_C(1) << sizes[i]) - 1);
		location = locate(u, *address);
		if (!location || sift_location_is_code(location))
			break;
	}
	return location;
}

static bool is_in_copy(const struct sift_thread_state *state, uint64_t sp)
{
	return sp - state->stack_address <= state->stack.len;
}

/* Stacks grow down, so a caller's frame is higher. This is what rules out loops. */
static bool moved_outwards(struct sift_unwinder *u, const struct sift_rule *rule, uint64_t old_sp)
{
	uint64_t sp = u->state.registers[u->rules->arch->sp];

	u->frameless = sp > old_sp ? 0 : u->frameless + 1;
	if (sp >= old_sp || rule->kind != SIFT_RULE_SIGNAL)
		return sp >= old_sp && u->frameless <= MOST_FRAMELESS;
	/* The handler ran on a stack of its own, so the next frame is the last that can be found. */
	return u->state.stack_address > sp;
}

int sift_unwinder_step(struct sift_unwinder *u)
{
	const struct sift_arch *arch = u->rules->arch;
	const struct sift_rule *rule;
	uint64_t pc, sp, ip;

	if (!arch || u->hit->event->sample.user_regs.abi != ABI_64_BIT)
		return SIFT_UNWOUND_STUCK;
	rule = sift_rule_cache_find(u->rules, u->location);
	if (!rule)
		return -1;
	if (rule->kind == SIFT_RULE_OUTERMOST)
		return SIFT_UNWOUND_ALL;
	sp = u->state.registers[arch->sp];
	if (rule->kind == SIFT_RULE_UNKNOWN)
		return SIFT_UNWOUND_STUCK;
	if (!is_in_copy(&u->state, sp))
		return SIFT_UNWOUND_OUT;
	if (!sift_rule_apply(rule, arch, &u->state, &pc))
		return is_in_copy(&u->state, u->state.registers[arch->sp]) ? SIFT_UNWOUND_STUCK
		                                                           : SIFT_UNWOUND_OUT;
	if (!moved_outwards(u, rule, sp))
		return SIFT_UNWOUND_STUCK;
	if (!pc)
		return rule->is_guess ? SIFT_UNWOUND_STUCK : SIFT_UNWOUND_ALL;
	ip = rule->kind == SIFT_RULE_SIGNAL ? pc : pc - 1;
	if (u->frameless && ip == u->ip)
		return SIFT_UNWOUND_STUCK;
	u->location = arch == &sift_aarch64 ? locate_signed(u, &ip) : locate(u, ip);
	if (!u->location)
		return -1;
	u->ip = ip;
	sift_state_set(&u->state, arch->pc, pc);
	return sift_location_is_code(u->location) ? SIFT_UNWOUND_FRAME : SIFT_UNWOUND_STUCK;
}
