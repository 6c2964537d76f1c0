/*
 * What a thread has done lately: the calls that it has not returned from, and its last branches. Samples get
 * their stacks and their virtual LBR from here.
 */
#pragma once

#include "decode/pt/stream.h"

/* A trace can show calls that never return for ever. Beyond this many, a stack is taken to be wrong. */
#define SIFT_MOST_OPEN_CALLS 65536
/* The flags of the branches that open or close calls. */
#define SIFT_MOVES_CALLS (SIFT_IP_CALL | SIFT_IP_RETURN | SIFT_IP_TRACE_BEGIN)

struct sift_open_call {
	uint64_t return_address;
	bool left_trace; /* its return will not be seen */
};

/* Set the members before the first blank line, and leave the rest zero. */
struct sift_thread_stack {
	bool keeps_calls;
	struct sift_pt_branch *ring; /* NULL to keep no branches */
	uint32_t ring_size;          /* a power of two */

	uint64_t branches; /* ever put in the ring */
	bool forgot;       /* for the owner to clear */
	SIFT_VEC(struct sift_open_call) calls;
};

/* All threads have their own stack, but the idle task has one for each CPU. */
static inline uint64_t sift_thread_key(const struct sift_task *task, int32_t cpu)
{
	return task->tid ? task->index : UINT64_C(1) << 32 | (uint32_t)cpu;
}

/* Both give false when out of memory. */
bool sift_thread_stack_follow_call(struct sift_thread_stack *stack, const struct sift_pt_branch *branch);
bool sift_thread_stack_follow_all(struct sift_thread_stack *stack, const struct sift_pt_branch *branches,
                                  size_t count);

static inline bool sift_thread_stack_follow(struct sift_thread_stack *stack,
                                            const struct sift_pt_branch *branch)
{
	if (stack->ring)
		stack->ring[stack->branches++ & (stack->ring_size - 1)] = *branch;
	return !(branch->flags & SIFT_MOVES_CALLS) || !stack->keeps_calls ||
	       sift_thread_stack_follow_call(stack, branch);
}

static inline void sift_thread_stack_forget(struct sift_thread_stack *stack)
{
	stack->branches = stack->calls.len = 0;
	stack->forgot = true;
}

/*
 * These fill @words as a sample record would have them. A sample that is @late was recorded by an interrupt
 * handler, whose own calls and branches are left out.
 */

/* @ip and its callers, in at most @size + 1 words with the context markers. */
struct sift_words sift_thread_stack_chain(const struct sift_thread_stack *stack, uint64_t ip, bool late,
                                          uint64_t *words, uint32_t size);
/* At most @size branches before @ip, in three words each. */
struct sift_branches sift_thread_stack_branches(const struct sift_thread_stack *stack, uint64_t ip, bool late,
                                                uint64_t *words, uint32_t size);
