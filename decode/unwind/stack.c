#include "decode/unwind/stack.h"

#include "decode/unwind/unwinder.h"

/* kernel.perf_event_max_stack, unless someone changed it. */
#define KERNEL_MAX_STACK 127

/* The helpers give false when out of memory. */

static SIFT_INLINE bool add_frame(struct sift_stack *stack, uint64_t ip, const struct sift_location *location)
{
	return location && sift_vec_push(&stack->frames,
	                                 (struct sift_stack_frame){ ip, location, location->symbol, NULL });
}

static SIFT_INLINE bool add_address(struct sift_stack *stack, const struct sift_hit *hit, unsigned mode,
                                    uint64_t ip)
{
	struct sift_location *scratch =
		stack->has_transient_locations ? &stack->scratch.at[stack->frames.len] : NULL;

	/* A chain begins with the ip, which may have been looked up already. */
	if (scratch && ip == hit->ip && mode == hit->cpumode && hit->location)
		return add_frame(stack, ip, hit->location);
	if (sift_unlikely(sift_mode_is_foreign(mode)))
		return add_frame(stack, ip, sift_resolver_locate_foreign(stack->resolver, mode, ip));
	return add_frame(stack, ip,
	                 sift_resolver_locate_transient(stack->resolver, hit->task, mode == SIFT_MISC_KERNEL,
	                                                ip, hit->time, scratch));
}

static bool add_with_inlines(struct sift_stack *stack, uint64_t ip, const struct sift_location *location)
{
	const struct sift_source *source;

	if (!stack->inlines || !location->symbol)
		return add_frame(stack, ip, location);
	source = sift_resolver_source(stack->resolver, location);
	if (!source)
		return false;
	for (; source; source = source->caller)
		if (!sift_vec_push(&stack->frames,
		                   (struct sift_stack_frame){ ip, location, source->symbol, source }))
			return false;
	return true;
}

/* The cpumode of the frames after a marker; 0 for one that announces none. */
static unsigned mode_of(uint64_t marker)
{
	switch (marker) {
	case SIFT_CONTEXT_KERNEL:
		return SIFT_MISC_KERNEL;
	case SIFT_CONTEXT_USER:
		return SIFT_MISC_USER;
	case SIFT_CONTEXT_HYPERVISOR:
		return SIFT_MISC_HYPERVISOR;
	case SIFT_CONTEXT_GUEST_KERNEL:
		return SIFT_MISC_GUEST_KERNEL;
	case SIFT_CONTEXT_GUEST:
	case SIFT_CONTEXT_GUEST_USER:
		return SIFT_MISC_GUEST_USER;
	default:
		return 0;
	}
}

/* The entry after a marker is where the kernel or the process was stopped. */
static bool is_return(struct sift_words chain, uint32_t i)
{
	return i && sift_word(chain, i - 1) < SIFT_CONTEXT_FIRST;
}

/* Moves the last frame's location back by a byte, unless that would change its function. */
static bool locate_call(struct sift_stack *stack)
{
	struct sift_stack_frame *frame = &stack->frames.at[stack->frames.len - 1];

	if (frame->symbol && sift_symbol_offset(frame->location))
		frame->location = sift_resolver_step(stack->resolver, frame->location, -1);
	return frame->location;
}

/* Adds the first @count entries of the call chain. */
static bool add_chain(struct sift_stack *stack, const struct sift_hit *hit, uint32_t count)
{
	unsigned mode = SIFT_MISC_USER;
	bool has_user_part = false;

	for (uint32_t i = 0; i < count && !stack->cut_short; i++) {
		uint64_t ip = sift_word(hit->callchain, i);

		if (ip < SIFT_CONTEXT_FIRST) {
			if (stack->frames.len == stack->max_depth)
				stack->cut_short = true;
			else if (!add_address(stack, hit, mode, ip) ||
			         (sift_unlikely(stack->locates_calls) && is_return(hit->callchain, i) &&
			          !locate_call(stack)))
				return false;
		} else if (!mode_of(ip)) {
			/* A deferred half that never came, or a stray word that a bad frame pointer led to.
			 */
			stack->cut_short = true;
		} else if (!has_user_part || !sift_mode_is_foreign(mode_of(ip))) {
			/* No guest or hypervisor calls user space, so their markers are stray words there. */
			mode = mode_of(ip);
			has_user_part |= ip == SIFT_CONTEXT_USER;
		}
	}
	return true;
}

/* The index of the chain's first entry for user space, or its length. */
static uint32_t user_part(struct sift_words chain)
{
	uint32_t i = 0;

	while (i < chain.count && sift_word(chain, i++) != SIFT_CONTEXT_USER)
		continue;
	return i;
}

/* A chain that is exactly as long as the kernel allows was all but surely longer. */
static bool fills_kernel_limit(const struct sift_hit *hit)
{
	uint64_t limit = hit->attr->sample_max_stack ? hit->attr->sample_max_stack : KERNEL_MAX_STACK;
	uint32_t frames = 0;

	if (hit->callchain.count < limit)
		return false;
	for (uint32_t i = 0; i < hit->callchain.count; i++)
		frames += sift_word(hit->callchain, i) < SIFT_CONTEXT_FIRST;
	/* A deferred user half has the limit to itself. */
	return frames == limit || hit->callchain.count - user_part(hit->callchain) == limit;
}

/* The hardware keeps the calls still open. As in perf, the start of the last callee is the leaf. */
static bool add_lbr(struct sift_stack *stack, const struct sift_hit *hit)
{
	const struct sift_branches *calls = &hit->branches;
	uint64_t capacity = sift_header_capability(sift_resolver_header(stack->resolver), "branches");

	stack->cut_short = capacity ? calls->count >= capacity : calls->count == 16 || calls->count == 32;
	if (!add_address(stack, hit, SIFT_MISC_USER, sift_branch_at(calls, 0).to))
		return false;
	for (uint32_t i = 0; i < calls->count; i++)
		if (!add_address(stack, hit, SIFT_MISC_USER, sift_branch_at(calls, i).from))
			return false;
	return true;
}

static bool read_with_lbr(struct sift_stack *stack, const struct sift_hit *hit)
{
	uint32_t user = user_part(hit->callchain);

	/* Here perf counts the markers against the limit too. */
	if (user > stack->max_depth || (user && sift_word(hit->callchain, user - 1) != SIFT_CONTEXT_USER)) {
		bool ok = add_chain(stack, hit, hit->callchain.count);

		stack->cut_short |= user < hit->callchain.count;
		return ok;
	}
	/* The chain's user frames came by frame pointers, which such programs lack. Only its leaf is sure. */
	if (!hit->branches.count)
		return add_chain(stack, hit, sift_min(user + 1, hit->callchain.count));
	return add_chain(stack, hit, user) && (stack->cut_short || add_lbr(stack, hit));
}

static int begin_unwinding(struct sift_stack *stack, const struct sift_hit *hit, uint64_t ip,
                           struct sift_unwinder *unwinder)
{
	if (!stack->rules) {
		stack->rules = sift_zalloc(1, sizeof *stack->rules);
		if (!stack->rules)
			return -1;
		stack->rules->resolver = stack->resolver;
		stack->rules->arch = sift_arch_of(sift_resolver_header(stack->resolver), hit->event->attr);
	}
	return sift_unwinder_begin(unwinder, stack->rules, hit, ip);
}

/* As in perf, these frames have the depth limit to themselves. */
static bool add_unwound(struct sift_stack *stack, const struct sift_hit *hit)
{
	struct sift_unwinder unwinder;
	int rc = SIFT_UNWOUND_STUCK;

	/* The kernel copies nothing if the stack is paged out, or gone in the middle of an exec. */
	if (hit->event->sample.user_stack.len)
		rc = begin_unwinding(stack, hit, hit->cpumode == SIFT_MISC_USER ? hit->ip : 0, &unwinder);
	for (uint32_t depth = 0; rc == SIFT_UNWOUND_FRAME && depth < stack->max_depth; depth++)
		rc = add_with_inlines(stack, unwinder.ip, unwinder.location) ? sift_unwinder_step(&unwinder)
		                                                             : -1;
	stack->cut_short |= rc != SIFT_UNWOUND_ALL;
	stack->copy_ended = rc == SIFT_UNWOUND_OUT;
	return rc >= 0;
}

/*
 * On aarch64 a leaf need not save its return address, so following frame pointers skips its caller. perf
 * records the link register for that case, and CFI tells whether it holds that address now.
 */
static bool restore_leaf_caller(struct sift_stack *stack, const struct sift_hit *hit, uint32_t user)
{
	size_t next = 1; /* among the frames, the one after the leaf */
	struct sift_unwinder unwinder;
	struct sift_stack_frame *at;
	int rc;

	for (uint32_t i = 0; i < user; i++)
		next += sift_word(hit->callchain, i) < SIFT_CONTEXT_FIRST;
	if (next >= stack->frames.len)
		return true;
	rc = begin_unwinding(stack, hit, stack->frames.at[next - 1].ip, &unwinder);
	if (rc == SIFT_UNWOUND_FRAME && stack->rules->arch == &sift_aarch64)
		rc = sift_unwinder_step(&unwinder);
	else
		return rc >= 0;
	if (rc != SIFT_UNWOUND_FRAME || unwinder.ip + 1 == stack->frames.at[next].ip)
		return rc >= 0;
	if (!add_frame(stack, unwinder.ip, unwinder.location))
		return false;
	at = &stack->frames.at[next];
	memmove(at + 1, at, (stack->frames.len - 1 - next) * sizeof *at);
	*at = (struct sift_stack_frame){ unwinder.ip, unwinder.location, unwinder.location->symbol, NULL };
	return true;
}

/*
 * The kernel does not walk a guest's stack, so the chain is empty or has the host's frames below it, and the
 * leaf must be added. A chain that starts at the ip is the guest's up to the next marker, whatever it claims.
 */
static bool read_foreign(struct sift_stack *stack, const struct sift_hit *hit)
{
	struct sift_hit rest = *hit;
	uint32_t i = 0;

	if (!add_address(stack, hit, hit->cpumode, hit->ip))
		return false;
	while (i < hit->callchain.count && sift_word(hit->callchain, i) >= SIFT_CONTEXT_FIRST)
		i++;
	if (i == hit->callchain.count) {
		stack->cut_short = true;
		return true;
	}
	if (sift_word(hit->callchain, i) == hit->ip) {
		for (i++; i < hit->callchain.count && sift_word(hit->callchain, i) < SIFT_CONTEXT_FIRST;
		     i++) {
			stack->cut_short = stack->frames.len == stack->max_depth;
			if (!stack->cut_short &&
			    !add_address(stack, hit, hit->cpumode, sift_word(hit->callchain, i)))
				return false;
		}
		rest.callchain.at += sizeof(uint64_t) * i;
		rest.callchain.count -= i;
	}
	return add_chain(stack, &rest, rest.callchain.count);
}

static bool read_frames(struct sift_stack *stack, const struct sift_hit *hit)
{
	uint32_t user;

	if (stack->has_transient_locations &&
	    !sift_vec_reserve(&stack->scratch, (size_t)hit->callchain.count + hit->branches.count + 1))
		return false;
	if (sift_unlikely(sift_mode_is_foreign(hit->cpumode)) && sift_attr_has_stacks(hit->attr))
		return read_foreign(stack, hit);
	if (sift_attr_has_lbr_stacks(hit->attr))
		return read_with_lbr(stack, hit);
	if (!add_chain(stack, hit, hit->callchain.count))
		return false;
	stack->cut_short |= fills_kernel_limit(hit);
	/* A kernel thread has no user registers. */
	if (!(hit->attr->sample_type & SIFT_SAMPLE_REGS_USER) || !hit->event->sample.user_regs.abi)
		return true;
	/* simpleperf may have unwound the stack already, and kept the copy too. */
	user = user_part(hit->callchain);
	if (sift_attr_has_stack_dumps(hit->attr))
		return user < hit->callchain.count || add_unwound(stack, hit);
	return restore_leaf_caller(stack, hit, user);
}

int sift_stack_read(struct sift_stack *stack, const struct sift_hit *hit, struct sift_error *err)
{
	stack->frames.len = 0;
	stack->cut_short = stack->copy_ended = false;
	if (!read_frames(stack, hit) ||
	    (!stack->check.skip-- && !sift_chain_check_add(&stack->check, stack, hit)))
		return sift_no_memory(err);
	return 0;
}

int sift_stack_read_or_ip(struct sift_stack *stack, const struct sift_hit *hit, struct sift_error *err)
{
	if (sift_stack_read(stack, hit, err) < 0)
		return -1;
	return stack->frames.len || add_frame(stack, hit->ip, hit->location) ? 0 : sift_no_memory(err);
}

int sift_stack_begin_at_ip(struct sift_stack *stack, const struct sift_hit *hit, struct sift_error *err)
{
	const struct sift_location *first = stack->frames.at[0].location;
	const struct sift_stack_frame leaf = { hit->ip, hit->location, hit->location->symbol, NULL };

	if (first == leaf.location)
		return 0;
	if (!leaf.symbol || first->symbol != leaf.symbol || stack->frames.at[0].symbol != leaf.symbol) {
		if (!sift_vec_push(&stack->frames, leaf))
			return sift_no_memory(err);
		memmove(stack->frames.at + 1, stack->frames.at, (stack->frames.len - 1) * sizeof leaf);
	}
	stack->frames.at[0] = leaf;
	return 0;
}

void sift_stack_free(struct sift_stack *stack)
{
	if (stack->rules)
		sift_rule_cache_free(stack->rules);
	sift_free(stack->rules);
	stack->rules = NULL;
	sift_chain_check_free(&stack->check);
	sift_vec_free(&stack->frames);
	sift_vec_free(&stack->scratch);
}
