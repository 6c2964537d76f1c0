#include "decode/stack.h"

static bool add_frame(struct sift_stack *stack, uint64_t ip, const struct sift_location *location)
{
	const struct sift_source *source;

	if (!location)
		return false;
	if (!stack->inlines)
		return sift_vec_push(&stack->frames,
		                     (struct sift_stack_frame){ ip, location, location->symbol, NULL });
	source = sift_resolver_source(stack->resolver, location);
	if (!source)
		return false;
	for (; source; source = source->caller)
		if (!sift_vec_push(&stack->frames,
		                   (struct sift_stack_frame){ ip, location, source->symbol, source }))
			return false;
	return true;
}

int sift_stack_read(struct sift_stack *stack, const struct sift_hit *hit, struct sift_error *err)
{
	bool in_kernel = sift_hit_in_kernel(hit);
	uint32_t depth = 0;

	stack->frames.len = 0;
	stack->cut_short = false;
	for (uint32_t i = 0; i < hit->callchain.count && !stack->cut_short; i++) {
		uint64_t ip = sift_word(hit->callchain, i);

		if (ip >= SIFT_CONTEXT_FIRST)
			in_kernel = ip == SIFT_CONTEXT_KERNEL;
		else if (depth++ == stack->max_depth)
			stack->cut_short = true;
		else if (!add_frame(
				 stack, ip,
				 sift_resolver_locate(stack->resolver, hit->task, in_kernel, ip, hit->time)))
			return sift_no_memory(err);
	}
	return 0;
}

int sift_stack_read_or_ip(struct sift_stack *stack, const struct sift_hit *hit, struct sift_error *err)
{
	if (sift_stack_read(stack, hit, err) < 0)
		return -1;
	return stack->frames.len || add_frame(stack, hit->ip, hit->location) ? 0 : sift_no_memory(err);
}

void sift_stack_free(struct sift_stack *stack)
{
	sift_vec_free(&stack->frames);
}
