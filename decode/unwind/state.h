/* What is known of a thread in one of its frames: some registers, and the top of its stack. */
#pragma once

#include "decode/unwind/arch.h"

struct sift_thread_state {
	uint64_t registers[SIFT_REGISTERS];
	uint64_t known; /* a bit for each of them */
	struct sift_bytes stack;
	uint64_t stack_address;
	bool swap;
};

static inline bool sift_state_get(const struct sift_thread_state *state, uint64_t number, uint64_t *value)
{
	if (number >= SIFT_REGISTERS || !(state->known & SIFT_REGISTER_BIT(number)))
		return false;
	*value = state->registers[number];
	return true;
}

static inline void sift_state_set(struct sift_thread_state *state, unsigned number, uint64_t value)
{
	state->registers[number] = value;
	state->known |= SIFT_REGISTER_BIT(number);
}

/* The only way to read the thread's memory. False unless the whole word was sampled. */
static inline bool sift_state_load(const struct sift_thread_state *state, uint64_t address, uint64_t *value)
{
	uint64_t offset = address - state->stack_address;

	if (offset >= state->stack.len || state->stack.len - offset < sizeof *value)
		return false;
	*value = sift_load_u64(state->stack.at + offset, state->swap);
	return true;
}
