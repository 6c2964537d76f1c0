#include "decode/pt/thread_stack.h"

/* A longjmp leaves frames that never return, and a return that matches none had its call before the trace. */
static void return_to(struct sift_thread_stack *stack, uint64_t address)
{
	for (size_t i = stack->calls.len; i--;) {
		if (stack->calls.at[i].return_address == address) {
			stack->calls.len = i;
			return;
		}
	}
}

bool sift_thread_stack_follow_call(struct sift_thread_stack *stack, const struct sift_pt_branch *branch)
{
	struct sift_open_call call = { branch->from + branch->len, branch->flags & SIFT_IP_TRACE_END };

	if (branch->flags & SIFT_IP_CALL) {
		if (stack->calls.len == SIFT_MOST_OPEN_CALLS)
			stack->calls.len = 0;
		/* A call of the next instruction is how 32-bit code finds out where it is. */
		return !branch->to || branch->to == call.return_address || sift_vec_push(&stack->calls, call);
	}
	return_to(stack, branch->to);
	while (branch->flags & SIFT_IP_TRACE_BEGIN && stack->calls.len &&
	       stack->calls.at[stack->calls.len - 1].left_trace)
		stack->calls.len--;
	return true;
}

bool sift_thread_stack_follow_all(struct sift_thread_stack *stack, const struct sift_pt_branch *branches,
                                  size_t count)
{
	size_t next = stack->branches, mask = stack->ring_size - 1;
	struct sift_pt_branch *ring = stack->ring;

	/* Only the branches that would stay in the ring matter to it. */
	for (size_t i = count - sift_min(count, stack->ring_size); ring && i < count; i++)
		ring[(next + i) & mask] = branches[i];
	stack->branches += ring ? count : 0;
	for (size_t i = 0; stack->keeps_calls && i < count; i++)
		if (branches[i].flags & SIFT_MOVES_CALLS &&
		    !sift_thread_stack_follow_call(stack, &branches[i]))
			return false;
	return true;
}

struct sift_words sift_thread_stack_chain(const struct sift_thread_stack *stack, uint64_t ip, bool late,
                                          uint64_t *words, uint32_t size)
{
	const struct sift_open_call *calls = stack->calls.at;
	size_t depth = stack->calls.len;
	uint64_t context = 0;
	uint32_t count = 0;

	while (late && depth && sift_pt_in_kernel(calls[depth - 1].return_address) &&
	       calls[depth - 1].return_address != ip)
		depth--;
	depth -= late && depth && calls[depth - 1].return_address == ip;
	for (;; ip = calls[--depth].return_address) {
		uint64_t next = sift_pt_in_kernel(ip) ? SIFT_CONTEXT_KERNEL : SIFT_CONTEXT_USER;

		if (count + (next != context) > size)
			break;
		if (next != context)
			words[count++] = context = next;
		words[count++] = ip;
		if (!depth)
			break;
	}
	return (struct sift_words){ (const uint8_t *)words, count, false };
}

static const struct sift_pt_branch *recent(const struct sift_thread_stack *stack, uint64_t age)
{
	return &stack->ring[(stack->branches - 1 - age) & (stack->ring_size - 1)];
}

/* Whether the branch of this @age is the last one before the interrupt that took a sample at @ip. */
static bool precedes(const struct sift_thread_stack *stack, uint64_t age, uint64_t ip)
{
	const struct sift_pt_branch *branch = recent(stack, age);

	if (branch->to && !sift_pt_in_kernel(branch->to))
		return true;
	return sift_pt_in_kernel(ip) && (!sift_pt_in_kernel(branch->from) ||
	                                 (age && ip >= branch->to && ip <= recent(stack, age - 1)->from));
}

/* The flags of a branch_entry, which are bit-fields. */
static uint64_t entry_bit(unsigned position, bool set)
{
	return (uint64_t)set << (SIFT_HOST_BIG_ENDIAN ? 63 - position : position);
}

struct sift_branches sift_thread_stack_branches(const struct sift_thread_stack *stack, uint64_t ip, bool late,
                                                uint64_t *words, uint32_t size)
{
	uint64_t age = 0, known = sift_min(stack->branches, stack->ring_size), *at = words;
	uint32_t count = 0;

	while (late && age < known && !precedes(stack, age, ip))
		age++;
	for (; age < known && count < size; age++, count++) {
		const struct sift_pt_branch *branch = recent(stack, age);

		*at++ = branch->from;
		*at++ = branch->to;
		*at++ = entry_bit(2, branch->flags & SIFT_IP_IN_TX) |
		        entry_bit(3, branch->flags & SIFT_IP_TX_ABORT);
	}
	return (struct sift_branches){ .count = count,
		                       .words = { (const uint8_t *)words, 3 * count, false } };
}
