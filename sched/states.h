/* What sched_switch's prev_state means. It differs between kernels, so the recording's format says. */
#pragma once

#include "reader/header/header.h"

#define SIFT_STATE_BITS 32

struct sift_states {
	char letters[SIFT_STATE_BITS + 1]; /* by bit; then 'R', for none */
	uint64_t lettered;                 /* the bits that have one */
	/* From 4.14 until some stable updates, kernels wrote each state one bit too high. */
	bool may_be_shifted, shifted;
};

struct sift_state {
	char letter;   /* as in ps; 'R' for a task that stays runnable, whether preempted or yielding */
	bool doubtful; /* a shifted kernel wrote the same value for "preempted" and for "idle sleep" */
};

void sift_states_init(struct sift_states *states, const struct sift_tracepoint *sched_switch,
                      const struct sift_header *header);

struct sift_state sift_states_read_shifted(struct sift_states *states, uint64_t value, bool is_idle_task);

static inline char sift_states_letter(const struct sift_states *states, uint64_t value)
{
	return states->letters[__builtin_ctzll((value & states->lettered) | UINT64_C(1) << SIFT_STATE_BITS)];
}

static inline struct sift_state sift_states_read(struct sift_states *states, uint64_t value,
                                                 bool is_idle_task)
{
	if (sift_unlikely(states->may_be_shifted))
		return sift_states_read_shifted(states, value, is_idle_task);
	return (struct sift_state){ .letter = sift_states_letter(states, value) };
}

static inline bool sift_state_is_final(char letter)
{
	return (letter == 'X') | (letter == 'Z') | (letter == 'x');
}
