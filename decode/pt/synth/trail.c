#include "decode/pt/synth/trail.h"

/* A longjmp leaves frames that never return, and a return that matches none had its call before the trace. */
static void return_to(struct sift_trail *trail, uint64_t address)
{
	for (size_t i = trail->calls.len; i--;) {
		if (trail->calls.at[i].return_address == address) {
			trail->calls.len = i;
			return;
		}
	}
}

bool sift_trail_follow_call(struct sift_trail *trail, const struct sift_pt_branch *branch)
{
	struct sift_open_call call = { branch->from + branch->len, branch->flags & SIFT_IP_TRACE_END };

	if (branch->flags & SIFT_IP_CALL) {
		if (trail->calls.len == SIFT_MOST_OPEN_CALLS)
			trail->calls.len = 0;
		/* A call of the next instruction is how 32-bit code finds out where it is. */
		return !branch->to || branch->to == call.return_address || sift_vec_push(&trail->calls, call);
	}
	return_to(trail, branch->to);
	while (branch->flags & SIFT_IP_TRACE_BEGIN && trail->calls.len &&
	       trail->calls.at[trail->calls.len - 1].left_trace)
		trail->calls.len--;
	return true;
}

bool sift_trail_follow_all(struct sift_trail *trail, const struct sift_pt_branch *branches, size_t count)
{
	/* Without calls to follow, only the branches that would stay in the ring matter. */
	for (size_t i = trail->keeps_calls ? 0 : count - sift_min(count, trail->ring_size); i < count; i++)
		if (!sift_trail_follow(trail, &branches[i]))
			return false;
	return true;
}

struct sift_words sift_trail_chain(const struct sift_trail *trail, uint64_t ip, bool late, uint64_t *words,
                                   uint32_t size)
{
	const struct sift_open_call *calls = trail->calls.at;
	size_t depth = trail->calls.len;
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

static const struct sift_pt_branch *recent(const struct sift_trail *trail, uint64_t age)
{
	return &trail->ring[(trail->branches - 1 - age) & (trail->ring_size - 1)];
}

/* Whether the branch of this @age is the last one before the interrupt that took a sample at @ip. */
static bool precedes(const struct sift_trail *trail, uint64_t age, uint64_t ip)
{
	const struct sift_pt_branch *branch = recent(trail, age);

	if (branch->to && !sift_pt_in_kernel(branch->to))
		return true;
	return sift_pt_in_kernel(ip) && (!sift_pt_in_kernel(branch->from) ||
	                                 (age && ip >= branch->to && ip <= recent(trail, age - 1)->from));
}

/* The flags of a branch_entry, which are bit-fields. */
static uint64_t entry_bit(unsigned position, bool set)
{
	return (uint64_t)set << (SIFT_HOST_BIG_ENDIAN ? 63 - position : position);
}

struct sift_branches sift_trail_branches(const struct sift_trail *trail, uint64_t ip, bool late,
                                         uint64_t *words, uint32_t size)
{
	uint64_t age = 0, known = sift_min(trail->branches, trail->ring_size), *at = words;
	uint32_t count = 0;

	while (late && age < known && !precedes(trail, age, ip))
		age++;
	for (; age < known && count < size; age++, count++) {
		const struct sift_pt_branch *branch = recent(trail, age);

		*at++ = branch->from;
		*at++ = branch->to;
		*at++ = entry_bit(2, branch->flags & SIFT_IP_IN_TX) |
		        entry_bit(3, branch->flags & SIFT_IP_TX_ABORT);
	}
	return (struct sift_branches){ .count = count,
		                       .words = { (const uint8_t *)words, 3 * count, false } };
}
